// A network's log probability that each source word has as many links as its rule gives it.
#pragma once

#include "corpus/word_pairs.h"
#include "search/feature.h"

namespace detg {

struct Fertilities : Annotation {
  explicit Fertilities(Array2D<float> given) : log_probabilities(std::move(given)) {}

  Array2D<float> log_probabilities;  // a row of kFertilities for each word
};

class NeuralFertility : public Feature {
 public:
  explicit NeuralFertility(std::string scorer) : scorer_(std::move(scorer)) {}

  std::vector<FeatureValue> values() const override { return {{scorer_ + "_fertility", 0.03}}; }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<Lookup>(sentence.annotation<Fertilities>(*this).log_probabilities);
  }

 private:
  struct Lookup : FeatureFunction {
    explicit Lookup(const Array2D<float>& table) : table(table) {}

    void score_rule(const Rule& rule, float* values) override {
      for (const int position : rule.source) {
        *values += table.at(position).at(std::min(rule.links_of(position), kFertilities - 1));
      }
    }

    const Array2D<float>& table;
  };

  const std::string scorer_;
};

}  // namespace detg

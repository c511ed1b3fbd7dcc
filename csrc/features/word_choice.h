// How much likelier the source sentence makes each translation of a word than it usually is.
#pragma once

#include "grammar/choice_model.h"
#include "search/feature.h"

namespace detg {

class WordChoice : public Feature {
 public:
  explicit WordChoice(ChoiceModel model) : model_(std::move(model)) {}

  std::vector<FeatureValue> values() const override { return {{"word_choice", 0.08}}; }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<Lookup>(choice_gains(model_, sentence.tree));
  }

 private:
  // Sums the gains of a rule's links. A link to an unusual translation has none.
  struct Lookup : FeatureFunction {
    explicit Lookup(std::vector<std::vector<ChoiceGain>> gains) : gains(std::move(gains)) {}

    void score_rule(const Rule& rule, float* values) override {
      for (const Symbol& symbol : rule.target) {
        if (symbol.tie != Symbol::kLinked) continue;
        symbol.affiliation.for_each([&](int position) {
          for (const ChoiceGain& choice : gains[position]) {
            if (choice.target == symbol.word) values[0] += choice.gain;
          }
        });
      }
    }

    const std::vector<std::vector<ChoiceGain>> gains;
  };

  const ChoiceModel model_;
};

}  // namespace detg

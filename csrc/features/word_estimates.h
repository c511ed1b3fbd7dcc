// What a second pass is likely to give each word, so that the first pass can allow for it.
#pragma once

#include "base/checks.h"
#include "search/feature.h"

namespace detg {

// The log probability of each word of a sentence's vocabulary, for each source word that it may be
// linked to. Row 0 is for a word without links, and row 1 for the first source word.
struct WordScores : Annotation {
  WordScores(Array<WordId> words, Array2D<float> scores, size_t other)
      : words(std::move(words)), scores(std::move(scores)), other(other) {
    check_length("words", this->words.size(), this->scores.columns());
  }

  Array<WordId> words;  // sorted
  Array2D<float> scores;
  size_t other;  // the column of all the words that are not listed
};

// Each word adds to each value a multiple of its score, a constant, and another constant if it is
// not listed. `mix` has those three factors for each value.
class WordEstimates : public Feature {
 public:
  WordEstimates(const std::vector<std::pair<std::string, double>>& weights, Array2D<float> mix)
      : mix_(std::move(mix)) {
    for (const auto& [name, weight] : weights) values_.push_back({name, weight});
    check_length("mix", mix_.rows(), values_.size());
    check_length("a row of mix", mix_.columns(), 3);
  }

  std::vector<FeatureValue> values() const override { return values_; }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<Lookup>(sentence.annotation<WordScores>(*this), mix_);
  }

 private:
  struct Lookup : FeatureFunction {
    Lookup(const WordScores& table, const Array2D<float>& mix) : table(table), mix(mix) {}

    void score_rule(const Rule& rule, float* values) override {
      float sum = 0, words = 0, others = 0;
      for (const Symbol& symbol : rule.target) {
        if (symbol.is_slot()) continue;
        const WordId* found = std::lower_bound(table.words.begin(), table.words.end(), symbol.word);
        const bool is_listed = found != table.words.end() && *found == symbol.word;
        sum += mean_score(symbol, is_listed ? found - table.words.begin() : table.other);
        words += 1;
        others += !is_listed;
      }
      for (size_t value = 0; value < mix.rows(); ++value) {
        values[value] = mix[value][0] * sum + mix[value][1] * words + mix[value][2] * others;
      }
    }

    float mean_score(const Symbol& symbol, size_t column) const {
      if (symbol.tie != Symbol::kLinked) return table.scores.at(0).at(column);
      float sum = 0;
      symbol.affiliation.for_each(
          [&](int position) { sum += table.scores.at(1 + position).at(column); });
      return sum / __builtin_popcount(symbol.affiliation.mask);
    }

    const WordScores& table;
    const Array2D<float>& mix;
  };

  std::vector<FeatureValue> values_;
  const Array2D<float> mix_;
};

}  // namespace detg

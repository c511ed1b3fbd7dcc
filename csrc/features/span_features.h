// The span grammar's counts, and what tells a rare phrase from a well-attested one.
#pragma once

#include <cmath>

#include "features/rule_feature.h"

namespace detg {

class SpanCounts : public Feature {
 public:
  std::vector<FeatureValue> values() const override {
    return {{"phrases", 0.01},          {"copies", -0.1},
            {"target_words", 0.22},     {"deleted_words", -0.02},
            {"deleted_content", -0.05}, {"inserted_words", 0},
            {"broken_phrases", 0},      {"swaps", -0.02},
            {"swapped_words", -0.003},  {"swapped_punctuation", -0.1}};
  }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<Counter>(sentence);
  }

 private:
  enum {
    kPhrases,
    kCopies,
    kWords,
    kDeleted,
    kDeletedContent,
    kInserted,
    kBrokenPhrases,
    kSwaps,
    kSwappedWords,
    kSwappedPunctuation
  };

  class Counter : public FeatureFunction {
   public:
    explicit Counter(const Sentence& sentence) : content_(sentence.columns.content) {
      for (const bool is_mark : sentence.columns.punctuation) {
        marks_before_.push_back(marks_before_.back() + is_mark);
      }
    }

    void score_rule(const Rule& rule, float* values) override {
      if (rule.kind == RuleKind::kSwap) {
        const SpanRule& swap = *SpanRule::of(rule);
        values[kSwaps] = 1;
        values[kSwappedWords] = swap.end - swap.first;
        values[kSwappedPunctuation] = marks_before_[swap.end] - marks_before_[swap.first];
      }
      if (rule.source.empty()) return;
      values[rule.kind == RuleKind::kCopy ? kCopies : kPhrases] = 1;
      values[kWords] = rule.word_count();
      if (const PhraseRule* phrase = PhraseRule::of(rule))
        values[kBrokenPhrases] = phrase->is_broken;
      for (const int position : rule.source) {
        if (!rule.links_of(position)) ++values[content_[position] ? kDeletedContent : kDeleted];
      }
      for (const Symbol& symbol : rule.target) values[kInserted] += symbol.tie != Symbol::kLinked;
    }

   private:
    const Span<const bool> content_;
    std::vector<int> marks_before_{0};
  };
};

// One over the count of the phrase pair, of its source and of its target. Relative frequencies
// overrate what is rare, and these let tuning discount them.
class Rarity : public RuleFeature {
 public:
  std::vector<FeatureValue> values() const override {
    return {{"rare_pairs", -0.04}, {"rare_sources", -0.02}, {"rare_targets", -0.02}};
  }

  void score(const Sentence&, const Rule& rule, float* values) const override {
    const PhraseRule* phrase = PhraseRule::of(rule);
    if (!phrase || !phrase->count) return;
    values[0] = 1 / phrase->count;
    values[1] = std::exp(rule.probabilities[kForward]) / phrase->count;
    values[2] = std::exp(rule.probabilities[kBackward]) / phrase->count;
  }
};

}  // namespace detg

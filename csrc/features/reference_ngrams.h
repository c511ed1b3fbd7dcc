// Compares a translation with its reference during search. Only for analysis.
//
// "reference_matches" counts the n-grams of up to four words that are in the reference, with more
// weight on longer ones. "reference_strays" counts those that are not. Both ends of the sentence
// count as words. Counts are not clipped, since a hypothesis cannot know what the rest will use.
#pragma once

#include "base/key_map.h"
#include "search/feature.h"

namespace detg {

struct Reference : Annotation {
  explicit Reference(Array<WordId> given) : words(std::move(given)) {}

  Array<WordId> words;
};

class ReferenceNgrams : public Feature {
 public:
  std::vector<FeatureValue> values() const override {
    return {{"reference_matches", 0}, {"reference_strays", 0}};
  }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<Matcher>(sentence.annotation<Reference>(*this).words);
  }

 private:
  static constexpr int kContext = 3;
  static constexpr WordId kEdge = -1;

  struct Ends {
    int size = 0;                                  // up to kContext
    std::array<WordId, kContext> first{}, last{};  // the latter backwards

    Key signature() const { return key_of(size, sequence_key(first), sequence_key(last)); }

    void push(WordId word) {
      if (size < kContext) first[size++] = word;
      last = {word, last[0], last[1]};
    }

    // Visits the n-grams that would end in `word` and have at least `known` words before it.
    template <typename Visit>
    void ngrams(WordId word, int known, Visit visit) const {
      Key key = key_of(word);
      for (int before = 0; before <= size; ++before) {
        if (before >= known) visit(key, before);
        if (before < size) key = extend(key, last[before]);
      }
    }
  };

  class Matcher : public FeatureFunction {
   public:
    explicit Matcher(Span<const WordId> reference) {
      Ends ends;
      const auto add = [&](WordId word) {
        ends.ngrams(word, 0, [&](Key key, int) { known_[key] = true; });
        ends.push(word);
      };
      add(kEdge);
      for (const WordId word : reference) add(word);
      add(kEdge);
    }

    size_t state_size() const override { return sizeof(Ends); }

    void estimate_rule(const Rule& rule, float* values) override {
      Ends ends;
      for (const Symbol& symbol : rule.target) {
        if (symbol.is_slot()) {
          ends = {};
        } else {
          append(ends, symbol.word, 0, values);
        }
      }
    }

    void combine(const Batch& batch) override {
      for (size_t index = 0; index < batch.size(); ++index) {
        Ends ends;
        if (batch.rule(index).is_start) ends.push(kEdge);
        for (const Symbol& symbol : batch.rule(index).target) {
          if (symbol.is_slot()) {
            append(ends, batch.tail_state<Ends>(index, symbol.tail()), batch.values(index));
          } else {
            append(ends, symbol.word, 0, batch.values(index));
          }
        }
        batch.set_state(index, ends);
      }
    }

    void finish(const Batch& batch) override {
      for (size_t index = 0; index < batch.size(); ++index) {
        Ends ends;
        if (!batch.has_start(index)) ends.push(kEdge);
        append(ends, batch.tail_state<Ends>(index, 0), batch.values(index));
        append(ends, kEdge, 1, batch.values(index));
      }
    }

   private:
    void append(Ends& ends, WordId word, int known, float* values) const {
      ends.ngrams(word, known, [&](Key key, int before) {
        const bool matches = known_.find(key);
        values[!matches] += matches ? 1 + before / 2.0f : 1;
      });
      ends.push(word);
    }

    void append(Ends& ends, const Ends& next, float* values) const {
      for (int k = 0; k < next.size; ++k) append(ends, next.first[k], k + 1, values);
      if (next.size == kContext) ends.last = next.last;
    }

    KeyMap<bool> known_;
  };
};

}  // namespace detg

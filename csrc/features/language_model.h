// The n-gram model's log probability of the translation, as a natural logarithm.
#pragma once

#include "base/checks.h"
#include "lm/ngram_model.h"
#include "search/feature.h"

namespace detg {

class LanguageModel : public Feature {
 public:
  // `word_map` has the model's id for each word of the target vocabulary.
  LanguageModel(const NgramModel& model, Array<WordId> word_map)
      : model_(model), word_map_(std::move(word_map)) {}

  std::vector<FeatureValue> values() const override { return {{"language_model", 0.1}}; }

  std::unique_ptr<FeatureFunction> prepare(const Sentence&) const override {
    return std::make_unique<NgramFunction>(model_, word_map_);
  }

  // The score of each word after its parent, which is a row of `histories`. A row starts at the
  // sentence's start, or else has kMaxOrder - 1 words. A negative word is the sentence's end.
  Array<float> next_words(const Array2D<WordId>& histories, const Array<int64_t>& parents,
                          const Array<WordId>& words) const {
    check_length("words", words.size(), parents.size());
    const NgramFunction function(model_, word_map_);
    const auto append = [&](LmState& state, WordId word) {
      return word < 0 ? model_.append(state, kSentenceEnd) : function.append(state, word);
    };
    std::vector<LmState> states(histories.rows(), model_.sentence_start());
    for (size_t row = 0; row < states.size(); ++row) {
      for (const WordId word : histories[row]) append(states[row], word);
    }
    std::vector<float> scores;
    for (size_t index = 0; index < words.size(); ++index) {
      LmState state = states.at(parents[index]);
      scores.push_back(append(state, words[index]) * kLn10);
    }
    return scores;
  }

 private:
  static constexpr float kLn10 = 2.302585093f;

  class NgramFunction : public FeatureFunction {
   public:
    NgramFunction(const NgramModel& model, Span<const WordId> word_map)
        : model_(model), word_map_(word_map) {}

    size_t state_size() const override { return sizeof(LmState); }

    void estimate_rule(const Rule& rule, float* values) override {
      LmState state{};
      for (const Symbol& symbol : rule.target) {
        if (symbol.is_slot()) {
          state = {};
        } else {
          *values += append(state, symbol.word) * kLn10;
        }
      }
    }

    void combine(const Batch& batch) override {
      prefetch(batch);
      for (size_t index = 0; index < batch.size(); ++index) {
        const Span<const Symbol> target = batch.rule(index).target;
        LmState state = batch.rule(index).is_start ? model_.sentence_start() : LmState{};
        float change = 0;
        for (const Symbol& symbol : target) {
          if (!symbol.is_slot()) {
            change += append(state, symbol.word);
          } else if (&symbol == target.begin()) {
            state = batch.tail_state<LmState>(index, symbol.tail());
          } else {
            change += model_.append(state, batch.tail_state<LmState>(index, symbol.tail()));
          }
        }
        for (const Symbol& symbol : target) {
          if (symbol.is_slot()) change -= promise(batch.tail_state<LmState>(index, symbol.tail()));
        }
        *batch.values(index) = (change + promise(state)) * kLn10;
        batch.set_state(index, state);
      }
    }

    void finish(const Batch& batch) override {
      for (size_t index = 0; index < batch.size(); ++index) {
        const LmState& whole = batch.tail_state<LmState>(index, 0);
        LmState state = batch.has_start(index) ? whole : model_.sentence_start();
        const float change = batch.has_start(index) ? 0 : model_.append(state, whole);
        *batch.values(index) =
            (change + model_.append(state, kSentenceEnd) - promise(whole)) * kLn10;
      }
    }

    float append(LmState& state, WordId word) const { return model_.append(state, id_of(word)); }

   private:
    // The first words of a part tend to gain from their best left context. Without this advance, a
    // narrow search would favour the parts that have fewer words.
    static float promise(const LmState& state) {
      static constexpr float kByPrefixSize[kMaxOrder] = {0, 0.7f, 1.4f, 1.7f, 1.7f, 1.7f};
      return kByPrefixSize[state.prefix_size];
    }

    void prefetch(const Batch& batch) {
      keys_.clear();
      for (size_t index = 0; index < batch.size(); ++index) {
        const Span<const Symbol> target = batch.rule(index).target;
        if (target.size() > 1 && target[0].is_slot() && target[1].is_slot()) {
          model_.expect(batch.tail_state<LmState>(index, target[0].tail()),
                        batch.tail_state<LmState>(index, target[1].tail()), keys_);
          continue;
        }
        words_.clear();
        for (const Symbol& symbol : target) {
          if (!symbol.is_slot()) words_.push_back(id_of(symbol.word));
        }
        model_.expect(words_, keys_);
      }
      model_.prefetch(keys_);
    }

    WordId id_of(WordId word) const {
      return word < length(word_map_) ? word_map_[word] : kUnknownWord;
    }

    const NgramModel& model_;
    const Span<const WordId> word_map_;
    std::vector<WordId> words_;
    std::vector<Key> keys_;
  };

  const NgramModel model_;
  const Array<WordId> word_map_;
};

}  // namespace detg

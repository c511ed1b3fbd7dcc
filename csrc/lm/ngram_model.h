// A back-off n-gram model that scores a translation which search builds from parts, in any order.
// An LmState stands for a run of words. To score "the cat sat" after "cat sat" was built on its
// own:
//
//   const NgramModel model(NgramModel::compile(ngrams));  // from kneser_ney.h or arpa.h
//   LmState part{};                                       // no words, and unknown left context
//   float total = model.append(part, cat);                // p(cat)
//   total += model.append(part, sat);                     // p(sat | cat)
//   LmState whole = model.sentence_start();
//   total += model.append(whole, the);                    // p(the | <s>)
//   total += model.append(whole, part);                   // corrects "cat" and "sat" for "<s> the"
//   total += model.append(whole, kSentenceEnd);           // p(</s> | <s> the cat sat)
//
// Each word is scored at once with the history that it has so far, and appending a state corrects
// the scores of that state's first words. So every bracketing gives the same total, as with KenLM's
// ChartState (Heafield et al. 2011). Word ids are the model's own, and scores are log10.
#pragma once

#include <optional>

#include "base/array.h"
#include "base/key_map.h"
#include "base/perfect_hash.h"
#include "lm/ngram_list.h"

namespace detg {

// All that the model needs to know of a run of words. A new state has no words.
struct LmState {
  // The left state: the key and the probability of each prefix of the run, for as long as the model
  // has that prefix as an n-gram. Only those can become part of longer n-grams.
  Key prefix_keys[kMaxOrder - 1];
  float prefix_probabilities[kMaxOrder - 1];
  // The right state: the words of the longest known n-gram at the run's end, last word first, and
  // the back-off weight of each of its suffixes.
  WordId history[kMaxOrder - 1];
  float backoffs[kMaxOrder - 1];
  uint8_t prefix_size = 0, history_size = 0;
  bool closed = false;  // whether the left state is complete, so that appending cannot extend it

  // States with the same signature score alike in every context, so search may recombine them.
  Key signature() const;
};

struct NgramWeights {
  float probability, backoff;
};

// A model with exact values. Version 1 of the stored form is this.
struct NgramTables {
  // A hash table of the n-grams of one order. A key hashes the words from the last to the first.
  using Table = LazyArray<Slot<NgramWeights>>;

  LazyArray<NgramWeights> order1;  // by word id
  std::optional<Table> order2, order3, order4, order5, order6;
  Array<int32_t> order;           // one number: the highest order
  LazyArray<uint8_t> vocabulary;  // UTF-8, with a line feed after each word

  void check() const;
};

struct NgramSlot {
  uint16_t fingerprint;
  uint8_t probability, backoff;
};

// The stored form of a model, at 4.75 bytes an n-gram. Of 65,536 n-grams that it lacks, it takes
// one for another that it has (as in Talbot and Brants 2008).
struct PackedNgrams {
  LazyArray<NgramWeights> order1;
  PerfectHash<NgramSlot> longer;  // keyed as in NgramTables
  Array<NgramWeights> levels;     // what each of a byte's 256 values stands for
  Array<int32_t> order;
  LazyArray<uint8_t> vocabulary;

  static PackedNgrams of(const NgramTables& tables);
  void check() const;
};

class NgramModel {
 public:
  static NgramTables compile(const NgramList& list);

  explicit NgramModel(const NgramTables& tables);
  explicit NgramModel(const PackedNgrams& packed);

  LmState sentence_start() const;
  // Both extend `state` to the right, and return the change in the total score.
  float append(LmState& state, WordId word) const;
  float append(LmState& state, const LmState& next) const;
  // Both list the n-grams that will most likely be looked up: where two states meet, and within a
  // run of words. `prefetch` starts to load them.
  static void expect(const LmState& state, const LmState& next, std::vector<Key>& keys);
  void expect(Span<const WordId> words, std::vector<Key>& keys) const;
  void prefetch(Span<const Key> keys) const;

 private:
  std::optional<NgramWeights> look_up(Key key, int order) const;

  int order_;
  LazyArray<NgramWeights> unigrams_;
  // A model has either these, with bigrams first, or the other two.
  std::vector<NgramTables::Table> tables_;
  PerfectHash<NgramSlot> longer_;
  Array<NgramWeights> levels_;
};

}  // namespace detg

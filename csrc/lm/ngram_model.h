// Scores text that is put together piece by piece, in any bracketing.
//
// A piece's words are scored at once with whatever history the piece has. Joining two pieces
// corrects the scores of the second one's first words. So the corrections and the word scores of
// any bracketing add up to the same total. Values are log10.
#pragma once

#include "base/checked_span.h"
#include "base/key_map.h"
#include "lm/ngram_list.h"

namespace detg {

// All that a piece of text needs to remember. Pieces with the same signature score alike from
// here on. By default it is empty.
struct Piece {
  // The n-grams that the piece opens with, as long as the model has them: only those can be part
  // of longer ones. `closed` says that the piece goes on beyond them.
  Key opening_keys[kMaxOrder - 1];
  float opening_probabilities[kMaxOrder - 1];
  // The words of the longest known n-gram at its end, last word first, and the back-off weight
  // of each of its suffixes.
  WordId history[kMaxOrder - 1];
  float backoffs[kMaxOrder - 1];
  uint8_t opening_size = 0, history_size = 0;
  bool closed = false;

  Key signature() const;
};

class NgramModel {
 public:
  struct Weights {
    float probability, backoff;
  };

  // The stored form: one hash table for each order.
  static Arrays compile(const NgramList& list);

  explicit NgramModel(const Arrays& compiled);

  Piece sentence_start() const;
  // Both return the change in the total score.
  float append(Piece& piece, WordId word) const;
  float append(Piece& piece, const Piece& next) const;

 private:
  int order() const { return length(tables_) + 1; }

  Arrays arrays_;
  CheckedSpan<Weights> unigrams_;
  std::vector<CheckedSpan<Slot<Weights>>> tables_;  // bigrams first; keys run from the last word
};

}  // namespace detg

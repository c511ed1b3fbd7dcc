// What DETG learns to predict, for every source word of a corpus.
#pragma once

#include "corpus/corpus.h"

namespace detg {

struct EdgeExamples {
  // A row for each source word: the target words that it turns into.
  Array<WordId> strings;
  Array<int64_t> string_offsets;
  // For each source word, the Orientation of the edge to its head; -1 if that edge is not usable.
  Array<int8_t> orientations;

  void check() const;
};

// A word's string is its links, and the unaligned words affiliated with those that are no further
// than max_growth away. At most max_words are kept.
EdgeExamples edge_examples(const Corpus& corpus, int max_growth, int max_words);

}  // namespace detg

// Tags words from left to right, finds their heads by greedy arc-hybrid transitions, and then names
// their relations. It learns with a dynamic oracle (Goldberg and Nivre 2013).
#pragma once

#include "base/progress.h"
#include "parser/perceptron.h"

namespace detg {

struct SpeltSentences {
  // The columns of `spellings`, which are hashes. A word has a row.
  enum Column { kWord, kShape, kFirst, kFirstTwo, kLast, kLastTwo, kLastThree, kColumns };

  Array2D<uint32_t> spellings;
  Array<int64_t> offsets;  // of the sentences

  void check() const;
};

// One element for each word. The root's head is -1.
struct Parses {
  Array<int32_t> tags, heads, relations;
};

struct LabelCounts {
  int tags, relations;

  void check() const;
};

Array<int8_t> train_parser(const SpeltSentences& text, const Parses& right, LabelCounts labels,
                           size_t size, const Progress& progress);
Parses parse(const LazyArray<int8_t>& weights, const SpeltSentences& text, LabelCounts labels);

}  // namespace detg

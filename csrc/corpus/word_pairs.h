// The pairs of source words whose order in the translation is worth predicting.
#pragma once

#include "corpus/aligned_pair.h"

namespace detg {

// Stored order models depend on these numbers, and on which pairs there are.
enum PairKind : uint8_t { kEdgePair, kSiblingPair, kNeighbourPair, kPairKinds };

constexpr int kFertilities = 4;  // a word has no link, one, two, or more

struct WordPair {
  int left, right;
  PairKind kind;
};

// Heads with their dependents, siblings that are not far apart, and any other words that are close.
// Sorted by the left word, then by the right one.
std::vector<WordPair> word_pairs(const Tree& tree);

struct OrderedPair {
  WordPair words;
  bool swapped;
};

// Those pairs whose order in the translation the links show.
std::vector<OrderedPair> ordered_pairs(const AlignedPair& pair);

// "lefts", "rights" and "kinds" of a tree's pairs.
Arrays word_pair_arrays(const Tree& tree);

// The same for the ordered pairs of some sentences of a corpus. "owners" indexes `sentences`, and
// "swapped" is the answer. "fertilities" counts each word's links.
Arrays order_examples(const Arrays& corpus, const std::vector<int64_t>& sentences);

}  // namespace detg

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

// For each source word, the mean position of its links; negative if it has none.
std::vector<float> target_places(const AlignedPair& pair);

// "lefts", "rights" and "kinds" of a tree's pairs.
Arrays word_pair_arrays(const Tree& tree);

// The same for some sentences of a corpus, but only the pairs whose order the links show. "owners"
// indexes `sentences`, and "swapped" is the answer. "fertilities" counts each word's links.
Arrays order_examples(const Arrays& corpus, const std::vector<int64_t>& sentences);

}  // namespace detg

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
std::vector<WordPair> word_pairs(Span<const int32_t> heads);
inline std::vector<WordPair> word_pairs(const Tree& tree) { return word_pairs(tree.heads); }

struct OrderedPair {
  WordPair words;
  bool swapped;
};

// Those pairs whose order in the translation the links show.
std::vector<OrderedPair> ordered_pairs(const AlignedPair& pair);

// Word pairs as columns, for the networks.
struct WordPairColumns {
  Array<int64_t> lefts, rights, kinds;
};

// The word pairs of the tree that has these heads.
WordPairColumns word_pair_columns(const Array<int32_t>& heads);

// What a network learns about word order from some sentences of a corpus: their ordered pairs.
struct OrderExamples : WordPairColumns {
  Array<int64_t> owners;       // for each pair, the index of its sentence among those asked for
  Array<bool> swapped;         // for each pair, whether its words change places
  Array<int64_t> fertilities;  // for each source word, the number of its links
};

OrderExamples order_examples(const Corpus& corpus, const std::vector<int64_t>& sentences);

}  // namespace detg

// Predicts whether two source words change places: logistic regression on hashed features of the
// words, their neighbours and their place in the tree.
#pragma once

#include "corpus/word_pairs.h"

namespace detg {

// Gives "weights".
Arrays train_order_model(const Corpus& corpus, const Progress& progress);

// The log odds of a swap, for each pair.
std::vector<float> swap_odds(CheckedSpan<float> weights, const Tree& tree,
                             const std::vector<WordPair>& pairs);

}  // namespace detg

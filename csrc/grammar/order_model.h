// Predicts whether two source words change places: logistic regression on hashed features of the
// words, their neighbours and their place in the tree.
#pragma once

#include "corpus/word_pairs.h"
#include "grammar/stored_weights.h"

namespace detg {

struct OrderModel {
  StoredWeights weights;  // indexed by a hash of the feature
};

OrderModel train_order_model(const Corpus& corpus, const Progress& progress);

// The log odds of a swap, for each pair.
std::vector<float> swap_odds(const OrderModel& model, const Tree& tree,
                             const std::vector<WordPair>& pairs);

}  // namespace detg

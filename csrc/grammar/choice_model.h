// Predicts which of its usual translations a source word takes in a sentence.
//
// It is a softmax over those choices. A choice's score is the log of its count, plus hashed weights
// for the word's neighbours and place in the tree, plus the product of a vector for the target word
// with one for the whole sentence. That last term learns topic and register, and costs the same for
// each word however long the sentence is.
#pragma once

#include "base/progress.h"
#include "corpus/corpus.h"
#include "grammar/stored_weights.h"

namespace detg {

struct ChoiceModel {
  static constexpr size_t kDimensions = 16;  // of a word's vector

  // Source word i has the choices from offsets[i] to offsets[i + 1]. Rare words lie past the end.
  LazyArray<int32_t> offsets;
  LazyArray<WordId> targets;
  LazyArray<float> counts;
  StoredWeights weights;  // indexed by a hash of the feature
  // A vector for each word, end to end. The last serves all words that have none of their own.
  StoredWeights source_vectors, target_vectors;

  void check() const {
    check_length("counts", counts.size(), targets.size());
    if (std::min(source_vectors.size(), target_vectors.size()) < kDimensions) {
      throw std::invalid_argument("the words have no vectors");
    }
  }
};

ChoiceModel train_choice_model(const Corpus& corpus, const Progress& progress);

struct ChoiceGain {
  WordId target;
  float gain;  // log p(target | word, sentence) - log p(target | word)
};

// The choices of each word.
std::vector<std::vector<ChoiceGain>> choice_gains(const ChoiceModel& model, const Tree& tree);

}  // namespace detg

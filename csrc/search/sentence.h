#pragma once

#include "corpus/tree.h"

namespace detg {

constexpr int kMaxSentenceWords = 1000;

// One sentence to translate.
struct Sentence {
  explicit Sentence(const Arrays& arrays)
      : inputs(arrays),
        tree(inputs, 0, inputs.get<WordId>("words").size()),
        copies(inputs.get<WordId>("copies").slice(0, tree.size())) {
    if (tree.size() > kMaxSentenceWords) throw std::invalid_argument("the sentence is too long");
  }

  const Arrays inputs;  // the tree, and whatever was computed for the features beforehand
  const Tree tree;
  const Span<const WordId> copies;  // each word as a target word; may be past the vocabulary's end
};

}  // namespace detg

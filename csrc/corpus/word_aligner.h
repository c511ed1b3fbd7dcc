// Links each target word to one source word or to none, by Gibbs sampling (Östling and Tiedemann
// 2016). The model has sparse word translations, jumps as in an HMM, and fertility.
#pragma once

#include "base/progress.h"
#include "corpus/tree.h"

namespace detg {

// Sentence i is words[offsets[i]:offsets[i + 1]]. Words are numbered from 0.
struct Sentences {
  Array<WordId> words;
  Array<int64_t> offsets;

  size_t size() const { return offsets.size() - 1; }
  void check() const;
};

// For each target word, the position of its source word in the sentence, or -1.
Array<int32_t> align_words(const Sentences& sources, const Sentences& targets, uint64_t seed,
                           const Progress& progress);

}  // namespace detg

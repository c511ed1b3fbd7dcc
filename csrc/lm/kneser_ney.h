// Interpolated modified Kneser-Ney (Chen and Goodman 1998), with the conventions of KenLM's lmplz.
#pragma once

#include "base/progress.h"
#include "lm/ngram_list.h"

namespace detg {

// Sentence i is words[offsets[i]..offsets[i + 1]], without its start and end symbols. Where a
// corpus is too small to give an order valid discounts, they are 0.5, 1 and 1.5.
NgramList estimate_kneser_ney(Span<const WordId> words, Span<const int64_t> offsets,
                              std::vector<std::string> vocabulary, int order,
                              const Progress& progress);

}  // namespace detg

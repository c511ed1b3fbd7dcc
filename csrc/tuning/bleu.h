// BLEU (Papineni et al. 2002). A row of statistics has the matches of each order, the translation's
// n-grams of each order, and the length of the reference that is closest in length.
#pragma once

#include "base/array.h"
#include "tuning/ngrams.h"

namespace detg {

// A row for each translation of one sentence.
Array2D<float> bleu_statistics(const std::vector<Words>& translations,
                               const std::vector<Words>& references);

// The score of each row, from 0 to 100. An order without a match is smoothed as sacreBLEU does by
// default. A positive `rounding` rounds the corner of the brevity penalty over that range of the
// length ratio, which gives the score a gradient there.
Array<double> bleu(const Array2D<double>& totals, double rounding);

}  // namespace detg

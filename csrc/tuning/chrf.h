// Counts character n-grams for chrF (Popović 2015).
#pragma once

#include "base/array.h"
#include "tuning/ngrams.h"

namespace detg {

// A row for each translation, laid out as in sacreBLEU. For each order from 1 to 6 it has the
// translation's n-grams, the reference's, and their matches.
Array2D<float> chrf_statistics(const std::vector<std::u32string>& translations,
                               const std::u32string& reference);

}  // namespace detg

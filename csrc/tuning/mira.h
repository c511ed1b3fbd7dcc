// Batch k-best MIRA (Cherry and Foster 2012).
#pragma once

#include "tuning/line_search.h"

namespace detg {

// Of the weights averaged after each pass over the pool, those with the best BLEU on it.
// `max_step` caps each update.
LineSearch::Point mira(const Pool& pool, std::vector<double> weights, double max_step, int passes,
                       uint64_t seed);

}  // namespace detg

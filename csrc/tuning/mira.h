// Batch k-best MIRA (Cherry and Foster 2012).
#pragma once

#include "tuning/pool.h"

namespace detg {

// Averages the weights after each pass over the pool, and returns the average that the metric
// scores highest. `lengths` has each sentence's reference length, and `max_step` caps each update.
std::vector<double> mira(const Pool& pool, const std::vector<double>& lengths,
                         std::vector<double> weights, double max_step, int passes, uint64_t seed);

}  // namespace detg

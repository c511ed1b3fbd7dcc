#pragma once

#include <cstddef>
#include <functional>

namespace detg {

// Told now and then how many of a job's steps are done. It may throw to stop the job.
using Progress = std::function<void(size_t done, size_t total)>;

// For the first (0) or second (1) half of a job.
inline Progress half_of(const Progress& whole, size_t half) {
  return [&whole, half](size_t done, size_t total) { whole(half * total + done, 2 * total); };
}

}  // namespace detg

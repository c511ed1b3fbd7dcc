// Lets a long job report its progress.
#pragma once

#include <cstddef>
#include <functional>

namespace detg {

// A job calls this now and then with the number of steps done. It may throw to stop the job.
using Progress = std::function<void(size_t done, size_t total)>;

// Reports the steps of one part as the first (0) or the second (1) half of the whole job.
inline Progress half_of(const Progress& whole, size_t half) {
  return [&whole, half](size_t done, size_t total) { whole(half * total + done, 2 * total); };
}

}  // namespace detg

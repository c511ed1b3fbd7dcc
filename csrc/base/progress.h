#pragma once

#include <cstddef>
#include <functional>

namespace detg {

// Told now and then how many of a job's steps are done. It may throw to stop the job.
using Progress = std::function<void(size_t done, size_t total)>;

}  // namespace detg

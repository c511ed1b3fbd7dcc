// Checks for arrays that come from outside the core. Each throws std::invalid_argument.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "base/span.h"

namespace detg {

inline void check_length(const std::string& name, size_t found, size_t expected) {
  if (found == expected) return;
  throw std::invalid_argument("'" + name + "' has " + std::to_string(found) +
                              " elements, but should have " + std::to_string(expected));
}

// Offsets cut an array of `total` elements into `rows` rows: row i is offsets[i]..offsets[i + 1].
inline void check_offsets(const std::string& name, Span<const int64_t> offsets, size_t rows,
                          size_t total) {
  check_length(name, offsets.size(), rows + 1);
  if (offsets[0] != 0 || offsets[rows] != static_cast<int64_t>(total) ||
      !std::is_sorted(offsets.begin(), offsets.end())) {
    throw std::invalid_argument("'" + name + "' does not rise from 0 to " + std::to_string(total));
  }
}

// Every value must be at least `first` and less than `end`.
template <typename T>
void check_range(const char* name, Span<const T> values, int64_t first, int64_t end) {
  for (const T value : values) {
    if (value >= first && value < end) continue;
    throw std::invalid_argument("'" + std::string(name) + "' holds " + std::to_string(value) +
                                ", which is out of range");
  }
}

}  // namespace detg

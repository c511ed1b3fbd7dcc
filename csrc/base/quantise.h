// Rounds weights to one byte each.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace detg {

// Gives codes that fill a byte's range, and the step by which to multiply them. `weight(k)` is
// asked for twice, so that a large table need not be held as floats.
template <typename Weight>
std::pair<std::vector<int8_t>, float> quantise(size_t count, const Weight& weight) {
  float largest = 1e-6f;
  for (size_t k = 0; k < count; ++k) largest = std::max(largest, std::abs(weight(k)));
  const float step = largest / INT8_MAX;
  std::vector<int8_t> codes(count);
  for (size_t k = 0; k < count; ++k) codes[k] = std::lround(weight(k) / step);
  return {std::move(codes), step};
}

}  // namespace detg

// The arithmetic of neural features, compiled for several instruction sets and chosen at run time.
// A row's result never depends on which other rows it is computed with.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace detg {

constexpr size_t kWidthUnit = 8;  // every width must be a multiple of this

struct Kernels {
  const char* name;

  // out[r] = bias + in[r] * weights, for r < rows. Row r of the input is the `depth` values from
  // in + r * step, so rows may overlap as a convolution's do. `weights` is depth by width.
  void (*multiply)(const float* in, size_t step, size_t rows, size_t depth, const float* weights,
                   const float* bias, size_t width, float* out);
  // out = the activation (tanh, or else the sigmoid) of the sum of `count` vectors.
  void (*activate_sum)(const float* const* terms, size_t count, size_t width, bool tanh,
                       float* out);
  // out = a * a_share + b * b_share
  void (*mix)(const float* a, float a_share, const float* b, float b_share, size_t width,
              float* out);
  float (*dot)(const float* a, const float* b, size_t width);
};

// Those that this processor can run, the fastest first.
std::vector<std::string> kernel_names();
const Kernels& kernels_named(const std::string& name);

}  // namespace detg

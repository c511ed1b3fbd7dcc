// Included once for each instruction set, inside a namespace of its own. KERNEL marks a function
// for that set, kName names it, kLanes is the number of floats in a register, and kTileColumns is
// how many registers wide a block of a product may be. `narrow` is a set with at most kWidthUnit
// lanes, for what is left of a row.

// Reads and writes at any float's address.
using Lanes [[gnu::vector_size(kLanes * sizeof(float)), gnu::aligned(4), gnu::may_alias]] = float;

#define LANES_AT(pointer) (*reinterpret_cast<const Lanes*>(pointer))

// A block of the product that fits in the registers.
template <int kRows, int kColumns>
KERNEL void multiply_tile(const float* in, size_t step, size_t depth, const float* weights,
                          const float* bias, size_t width, float* out) {
  Lanes sums[kRows][kColumns];
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
    for (int c = 0; c < kColumns; ++c) sums[r][c] = LANES_AT(bias + c * kLanes);
  }
  for (size_t k = 0; k < depth; ++k, weights += width) {
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
      for (int c = 0; c < kColumns; ++c) {
        sums[r][c] += in[r * step + k] * LANES_AT(weights + c * kLanes);
      }
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 8
    for (int c = 0; c < kColumns; ++c)
      *reinterpret_cast<Lanes*>(out + r * width + c * kLanes) = sums[r][c];
  }
}

// The columns from `column` on, in blocks as wide as fit.
template <int kRows, int kColumns>
KERNEL void multiply_rows(const float* in, size_t step, size_t depth, const float* weights,
                          const float* bias, size_t width, size_t column, float* out) {
  for (; column + kColumns * kLanes <= width; column += kColumns * kLanes) {
    multiply_tile<kRows, kColumns>(in, step, depth, weights + column, bias + column, width,
                                   out + column);
  }
  if constexpr (kColumns > 1) {
    multiply_rows<kRows, kColumns - 1>(in, step, depth, weights, bias, width, column, out);
  } else if (column < width) {
    narrow::multiply_rows<kRows, 1>(in, step, depth, weights, bias, width, column, out);
  }
}

template <int kRows = 6>
KERNEL void multiply(const float* in, size_t step, size_t rows, size_t depth, const float* weights,
                     const float* bias, size_t width, float* out) {
  for (; rows >= kRows; rows -= kRows, in += kRows * step, out += kRows * width) {
    multiply_rows<kRows, kTileColumns>(in, step, depth, weights, bias, width, 0, out);
  }
  if constexpr (kRows > 1) multiply<kRows - 1>(in, step, rows, depth, weights, bias, width, out);
}

// The values from number `k` on.
KERNEL void activate_rest(const float* const* terms, size_t count, size_t width, size_t k,
                          bool tanh, float* out) {
  const float scale = tanh ? 1 : 0.5f, shift = 1 - scale;  // sigmoid(x) = (1 + tanh(x / 2)) / 2
  const Lanes limit = Lanes{} + 6.3f;
  for (; k + kLanes <= width; k += kLanes) {
    Lanes x = LANES_AT(terms[0] + k);
    for (size_t term = 1; term < count; ++term) x += LANES_AT(terms[term] + k);
    x *= scale;
    x = x < limit ? x : limit;
    x = x > -limit ? x : -limit;
    // Lambert's continued fraction for tanh, cut after nine terms: off by less than 1e-5.
    const Lanes y = x * x;
    const Lanes above = x * (34459425.f + y * (4729725.f + y * (135135.f + y * (990.f + y))));
    const Lanes below = 34459425.f + y * (16216200.f + y * (945945.f + y * (13860.f + y * 45.f)));
    *reinterpret_cast<Lanes*>(out + k) = above / below * scale + shift;
  }
  if (k < width) narrow::activate_rest(terms, count, width, k, tanh, out);
}

KERNEL void activate_sum(const float* const* terms, size_t count, size_t width, bool tanh,
                         float* out) {
  activate_rest(terms, count, width, 0, tanh, out);
}

KERNEL inline void mix(const float* a, float a_share, const float* b, float b_share, size_t width,
                       float* out) {
  for (size_t k = 0; k < width; k += kLanes) {
    *reinterpret_cast<Lanes*>(out + k) = LANES_AT(a + k) * a_share + LANES_AT(b + k) * b_share;
  }
}

KERNEL inline float dot(const float* a, const float* b, size_t width) {
  Lanes sums{};
  for (size_t k = 0; k < width; k += kLanes) sums += LANES_AT(a + k) * LANES_AT(b + k);
  float total = 0;
  for (size_t k = 0; k < kLanes; k += 4)
    total += (sums[k] + sums[k + 1]) + (sums[k + 2] + sums[k + 3]);
  return total;
}

// Wider registers would change the rounding of `dot`, and save little here.
constexpr Kernels kKernels{kName, multiply<>, activate_sum, narrow::mix, narrow::dot};

#undef LANES_AT

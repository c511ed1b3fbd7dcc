// Included once for each instruction set, inside a namespace of its own. KERNEL marks a function
// for that set, kName names it, and kLanes is the number of floats in its registers.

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

template <int kRows = 6>
KERNEL void multiply(const float* in, size_t step, size_t rows, size_t depth, const float* weights,
                     const float* bias, size_t width, float* out) {
  for (; rows >= kRows; rows -= kRows, in += kRows * step, out += kRows * width) {
    size_t column = 0;
    for (; column + 2 * kLanes <= width; column += 2 * kLanes) {
      multiply_tile<kRows, 2>(in, step, depth, weights + column, bias + column, width,
                              out + column);
    }
    if (column < width) {
      multiply_tile<kRows, 1>(in, step, depth, weights + column, bias + column, width,
                              out + column);
    }
  }
  if constexpr (kRows > 1) multiply<kRows - 1>(in, step, rows, depth, weights, bias, width, out);
}

KERNEL void activate_sum(const float* const* terms, size_t count, size_t width, bool tanh,
                         float* out) {
  const float scale = tanh ? 1 : 0.5f, shift = 1 - scale;  // sigmoid(x) = (1 + tanh(x / 2)) / 2
  const Lanes limit = Lanes{} + 6.3f;
  for (size_t k = 0; k < width; k += kLanes) {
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
}

KERNEL void mix(const float* a, float a_share, const float* b, float b_share, size_t width,
                float* out) {
  for (size_t k = 0; k < width; k += kLanes) {
    *reinterpret_cast<Lanes*>(out + k) = LANES_AT(a + k) * a_share + LANES_AT(b + k) * b_share;
  }
}

KERNEL float dot(const float* a, const float* b, size_t width) {
  Lanes sums{};
  for (size_t k = 0; k < width; k += kLanes) sums += LANES_AT(a + k) * LANES_AT(b + k);
  float total = 0;
  for (size_t k = 0; k < kLanes; k += 4)
    total += (sums[k] + sums[k + 1]) + (sums[k + 2] + sums[k + 3]);
  return total;
}

constexpr Kernels kKernels{kName, multiply<>, activate_sum, mix, dot};

#undef LANES_AT

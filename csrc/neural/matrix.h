#pragma once

#include "base/array.h"
#include "neural/kernels.h"

namespace detg {

// Rows of a width that the kernels can take. The last row of a layer's matrix is its bias.
// fairseq_detg/models/packing.py lays them out.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Array2D<float> values) : values_(std::move(values)) {
    if (!width() || width() % kWidthUnit) {
      throw std::invalid_argument("a matrix has a width that the kernels cannot take");
    }
  }

  size_t rows() const { return values_.rows(); }
  size_t width() const { return values_.columns(); }
  const float* row(size_t index) const { return values_.at(index).begin(); }
  const float* bias() const { return row(rows() - 1); }

  void require_shape(size_t rows, size_t width, const std::string& name) const {
    if (rows != this->rows() || width != this->width()) {
      throw std::invalid_argument("the matrix '" + name + "' has the wrong shape");
    }
  }

 private:
  Array2D<float> values_;
};

// A linear layer and its activation, for `count` rows that lie end to end.
inline void apply_layer(const Matrix& layer, const Kernels& kernels, bool tanh, const float* in,
                        size_t count, float* out) {
  const size_t depth = layer.rows() - 1;
  kernels.multiply(in, depth, count, depth, layer.row(0), layer.bias(), layer.width(), out);
  kernels.activate_sum(&out, 1, count * layer.width(), tanh, out);
}

}  // namespace detg

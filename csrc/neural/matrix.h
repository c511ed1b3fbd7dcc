#pragma once

#include "base/arrays.h"
#include "neural/kernels.h"

namespace detg {

// One of the arrays, as rows of a width that the kernels can take.
class Matrix {
 public:
  Matrix() = default;
  Matrix(const Arrays& arrays, const std::string& name, size_t width)
      : values_(arrays.get<float>(name)), width_(width) {
    if (!width || width % kWidthUnit || values_.size() % width) {
      throw std::invalid_argument("array '" + name + "' has the wrong width");
    }
  }

  size_t rows() const { return values_.size() / width_; }
  // Throws unless there are `count` rows from there on.
  const float* row(size_t index, size_t count = 1) const {
    return values_.slice(index * width_, (index + count) * width_).begin();
  }

 private:
  Span<const float> values_;
  size_t width_ = 1;
};

}  // namespace detg

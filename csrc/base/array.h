// Typed, read-only arrays that keep their memory alive. They are NumPy arrays in Python, and no
// data is copied in either direction, so the memory may be a mapped file. Copies share their data.
#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/checked_span.h"
#include "base/span.h"

namespace detg {

using Owner = std::shared_ptr<const void>;

// An array with one dimension. To return a vector to Python, move it into one of these.
template <typename T>
class Array : public Span<const T> {
 public:
  Array() = default;
  Array(Span<const T> items, Owner owner) : Span<const T>(items), owner_(std::move(owner)) {}
  Array(std::vector<T>&& items) : Array(std::make_shared<const std::vector<T>>(std::move(items))) {}

  const Owner& owner() const { return owner_; }

 private:
  explicit Array(const std::shared_ptr<const std::vector<T>>& items) : Array(*items, items) {}

  Owner owner_;
};

// A vector<bool> packs its bits, so this copies them.
inline Array<bool> bool_array(const std::vector<bool>& flags) {
  const std::shared_ptr<bool[]> items(new bool[flags.size()]);
  std::copy(flags.begin(), flags.end(), items.get());
  return {{items.get(), flags.size()}, items};
}

// An array with two dimensions, stored row after row.
template <typename T>
class Array2D {
 public:
  Array2D() = default;
  Array2D(Array<T> items, size_t rows, size_t columns)
      : items_(std::move(items)), rows_(rows), columns_(columns) {
    if (items_.size() != rows * columns) throw std::invalid_argument("an array has the wrong size");
  }

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  const Array<T>& flat() const { return items_; }
  Span<const T> operator[](size_t row) const { return {items_.begin() + row * columns_, columns_}; }
  Span<const T> at(size_t row) const {
    if (row >= rows_) throw std::out_of_range("a row lies outside its array");
    return (*this)[row];
  }

 private:
  Array<T> items_;
  size_t rows_ = 0, columns_ = 0;
};

// An array of a large stored table, of which a sentence reads little. Each block of the file is
// verified when it is first read. `items` must keep `blocks` alive.
template <typename T>
class LazyArray : public CheckedSpan<T> {
 public:
  LazyArray() = default;
  LazyArray(const Array<T>& items, const Blocks* blocks)
      : CheckedSpan<T>(items, blocks), owner_(items.owner()) {}
  LazyArray(std::vector<T>&& items) : LazyArray(std::move(items), nullptr) {}

  // Verifies every block now.
  Array<T> verified() const { return {this->slice(0, this->size()), owner_}; }

 private:
  Owner owner_;
};

}  // namespace detg

// A view of consecutive elements that someone else owns.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace detg {

template <typename T>
class Span {
 public:
  Span() = default;
  Span(T* data, size_t size) : data_(data), size_(size) {}
  Span(const std::vector<std::remove_const_t<T>>& items) : Span(items.data(), items.size()) {}
  template <typename Mutable>
  Span(Span<Mutable> other) : Span(other.begin(), other.size()) {}

  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const { return data_[index]; }

  // These two check their bounds, for offsets that come from a file.
  T& at(size_t index) const { return slice(index, index + 1)[0]; }
  Span slice(size_t from, size_t to) const {
    if (from > to || to > size_) throw std::out_of_range("an offset points outside its array");
    return Span(data_ + from, to - from);
  }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

template <typename Container>
int length(const Container& items) {
  return static_cast<int>(items.size());
}

}  // namespace detg

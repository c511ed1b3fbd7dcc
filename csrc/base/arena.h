// Memory for the many small objects of one sentence, all freed together.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/span.h"

namespace detg {

class Arena {
 public:
  template <typename T>
  Span<T> make(size_t count) {
    T* items = allocate<T>(count);
    std::uninitialized_value_construct_n(items, count);
    return {items, count};
  }

  template <typename T>
  Span<T> copy(const T* source, size_t count) {
    T* items = allocate<T>(count);
    std::uninitialized_copy_n(source, count, items);
    return {items, count};
  }

  template <typename T>
  Span<T> copy(const std::vector<T>& source) {
    return copy(source.data(), source.size());
  }

  template <typename T>
  T* keep(const T& item) {
    return copy(&item, 1).begin();
  }

 private:
  using Word = uint64_t;
  static constexpr size_t kBlockWords = 8192;

  template <typename T>
  T* allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignof(Word));
    const size_t words = (count * sizeof(T) + sizeof(Word) - 1) / sizeof(Word);
    if (words > left_) {
      left_ = std::max(words, kBlockWords);
      next_ = blocks_.emplace_back(new Word[left_]).get();
    }
    Word* start = next_;
    next_ += words;
    left_ -= words;
    return reinterpret_cast<T*>(start);
  }

  std::vector<std::unique_ptr<Word[]>> blocks_;
  Word* next_ = nullptr;
  size_t left_ = 0;
};

}  // namespace detg

// Views of a mapped file whose blocks are verified when they are first read, so that opening a
// table takes no longer as it grows.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>

#include "base/span.h"

namespace detg {

// Remembers which blocks of a file are verified. Safe to share between threads.
class Blocks {
 public:
  static constexpr size_t kSize = 1 << 16;  // part of the stored format

  // `verify` is given a block's number, and throws if that block is damaged.
  Blocks(Span<const uint8_t> file, std::function<void(size_t)> verify)
      : start_(file.begin()), verified_(file.size() / kSize + 1), verify_(std::move(verify)) {}

  void check(const void* byte) const { check_block(number_of(byte)); }

  void check(const void* data, size_t bytes) const {
    if (!bytes) return;
    const size_t last = number_of(static_cast<const uint8_t*>(data) + bytes - 1);
    for (size_t block = number_of(data); block <= last; ++block) check_block(block);
  }

 private:
  size_t number_of(const void* byte) const {
    return static_cast<size_t>(static_cast<const uint8_t*>(byte) - start_) / kSize;
  }

  // The data never changes, so the flags need no ordering. Two threads may verify one block.
  void check_block(size_t block) const {
    if (!verified_[block].load(std::memory_order_relaxed)) verify(block);
  }

  [[gnu::noinline, gnu::cold]] void verify(size_t block) const {
    verify_(block);
    verified_[block].store(true, std::memory_order_relaxed);
  }

  const uint8_t* start_;
  mutable std::vector<std::atomic<bool>> verified_;
  std::function<void(size_t)> verify_;
};

// Like Span, but it hands out only what is verified. If `blocks` is null, nothing is verified.
template <typename T>
class CheckedSpan {
 public:
  CheckedSpan() = default;
  CheckedSpan(Span<const T> items, const Blocks* blocks) : items_(items), blocks_(blocks) {}

  size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  size_t index_of(const T& item) const { return &item - items_.begin(); }

  const T& operator[](size_t index) const { return checked(items_[index]); }
  const T& at(size_t index) const { return checked(items_.at(index)); }
  void prefetch(size_t index) const { __builtin_prefetch(&items_[index]); }
  Span<const T> slice(size_t from, size_t to) const {
    const Span<const T> part = items_.slice(from, to);
    if (blocks_) blocks_->check(part.begin(), part.size() * sizeof(T));
    return part;
  }

  // The index of the first element that is not less than `value`. The elements must be sorted.
  size_t lower_bound(const T& value) const {
    const auto is_less = [&](const T& item, const T& wanted) { return checked(item) < wanted; };
    return std::lower_bound(items_.begin(), items_.end(), value, is_less) - items_.begin();
  }

 private:
  static constexpr size_t kAlignment = 64;  // of every array in a file

  const T& checked(const T& item) const {
    if (!blocks_) return item;
    if constexpr (kAlignment % sizeof(T) == 0) {
      blocks_->check(&item);  // such an item cannot lie across two blocks
    } else {
      blocks_->check(&item, sizeof(T));
    }
    return item;
  }

  Span<const T> items_;
  const Blocks* blocks_ = nullptr;
};

}  // namespace detg

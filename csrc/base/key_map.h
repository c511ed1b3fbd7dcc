// A hash table from keys to small values, in one flat array so that it can be stored as it is.
#pragma once

#include <algorithm>
#include <vector>

#include "base/hash.h"
#include "base/large_vector.h"

namespace detg {

template <typename Value>
struct Slot {
  Key key;
  Value value;
};

constexpr size_t kPrefetchAhead = 16;  // look-ups

// The slot that has a key, or else the free slot where it belongs; null if there is neither.
template <typename Slots>
auto probe(Slots& slots, Key key) -> decltype(&slots[0]) {
  const size_t size = slots.size();
  size_t index = first_slot(key, size);
  for (size_t tried = 0; tried < size; ++tried) {
    if (auto& slot = slots[index]; slot.key == key || slot.key == 0) return &slot;
    if (++index == size) index = 0;
  }
  return nullptr;
}

template <typename Slots>
auto find(const Slots& slots, Key key) {
  const auto* slot = probe(slots, key);
  return slot && slot->key ? &slot->value : nullptr;
}

template <typename Value>
class KeyMap {
 public:
  explicit KeyMap(size_t expected = 0) : slots_(large_vector<Slot<Value>>(2 * expected + 16)) {}

  // A new key starts with a zero value. The reference lasts until the next insertion.
  Value& operator[](Key key) {
    if (3 * size_ >= 2 * slots_.size()) grow();
    Slot<Value>& slot = *probe(slots_, key);
    if (!slot.key) {
      slot.key = key;
      ++size_;
    }
    return slot.value;
  }

  const Value* find(Key key) const { return detg::find(slots_, key); }

  // Starts to load a key's slot, so that a later look-up in a large table need not wait for memory.
  void prefetch(Key key) const { __builtin_prefetch(&slots_[first_slot(key, slots_.size())]); }

  void clear() {
    std::fill(slots_.begin(), slots_.end(), Slot<Value>{});
    size_ = 0;
  }

  std::vector<Slot<Value>> release() && { return std::move(slots_); }

 private:
  void grow() {
    auto larger = large_vector<Slot<Value>>(2 * slots_.size());
    for (const Slot<Value>& slot : slots_) {
      if (slot.key) *probe(larger, slot.key) = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<Slot<Value>> slots_;
  size_t size_ = 0;
};

}  // namespace detg

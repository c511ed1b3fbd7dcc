// A read-only hash table in which every key has one place, and no key is stored (PTHash, by Pibiri
// and Trani 2021). Keys fall into small buckets, and each bucket has a *pilot*: a number that sends
// all its keys to free places. A slot keeps a few bits of its key, to turn other keys away.
#pragma once

#include <limits>
#include <numeric>

#include "base/array.h"
#include "base/hash.h"

namespace detg {

// A Slot has an unsigned field `fingerprint`, which is 0 where the slot is free. A key that was
// never added is mistaken for one that was once in as many look-ups as that field has values.
// Stored tables depend on every detail here.
template <typename Slot>
struct PerfectHash {
  LazyArray<uint16_t> pilots;
  LazyArray<Slot> slots;

  // `items` have distinct keys. Their fingerprints are set here.
  static PerfectHash build(const std::vector<std::pair<Key, Slot>>& items);

  void check() const {
    if (pilots.empty() || slots.empty()) throw std::invalid_argument("a hash table is empty");
  }

  const Slot* find(Key key) const {
    const Slot& slot = slots[place_of(key)];
    return slot.fingerprint == fingerprint_of(key) ? &slot : nullptr;
  }

  // A slot's place depends on its pilot, so all the pilots are fetched first.
  void prefetch(Span<const Key> keys) const {
    for (const Key key : keys) pilots.prefetch(first_slot(key, pilots.size()));
    for (const Key key : keys) slots.prefetch(place_of(key));
  }

 private:
  static constexpr size_t kKeysPerBucket = 4;
  static constexpr size_t kKeysPerFreeSlot = 16;

  static auto fingerprint_of(Key key) {
    using Bits = decltype(Slot::fingerprint);
    return std::max<Bits>(1, static_cast<Bits>(key));
  }
  static size_t place_of(Key key, uint16_t pilot, size_t size) {
    return first_slot((key ^ pilot * 0x9e3779b97f4a7c15ULL) * 0xd6e8feb86659fd93ULL, size);
  }
  size_t place_of(Key key) const {
    return place_of(key, pilots[first_slot(key, pilots.size())], slots.size());
  }

  // Finds a pilot for one bucket, and marks its places as taken.
  static uint16_t settle(Span<const std::pair<Key, Slot>> bucket, std::vector<bool>& taken) {
    for (unsigned pilot = 0; pilot <= std::numeric_limits<uint16_t>::max(); ++pilot) {
      const auto place = [&](size_t k) { return place_of(bucket[k].first, pilot, taken.size()); };
      size_t placed = 0;
      for (; placed < bucket.size() && !taken[place(placed)]; ++placed) taken[place(placed)] = true;
      if (placed == bucket.size()) return pilot;
      while (placed--) taken[place(placed)] = false;
    }
    throw std::invalid_argument("the keys of a hash table are not distinct");
  }
};

template <typename Slot>
PerfectHash<Slot> PerfectHash<Slot>::build(const std::vector<std::pair<Key, Slot>>& items) {
  const size_t size = items.size() + items.size() / kKeysPerFreeSlot + 64;
  if (size > UINT32_MAX) throw std::length_error("a hash table would be too large");
  std::vector<uint16_t> pilots(items.size() / kKeysPerBucket + 1);

  std::vector<uint32_t> starts(pilots.size() + 1);
  for (const auto& item : items) ++starts[first_slot(item.first, pilots.size())];
  const uint32_t largest = *std::max_element(starts.begin(), starts.end());
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::pair<Key, Slot>> sorted(items.size());
  for (const auto& item : items) sorted[--starts[first_slot(item.first, pilots.size())]] = item;

  // Large buckets go first, while most places are free.
  std::vector<bool> taken(size);
  for (uint32_t count = largest; count > 0; --count) {
    for (size_t bucket = 0; bucket < pilots.size(); ++bucket) {
      if (starts[bucket + 1] - starts[bucket] != count) continue;
      pilots[bucket] = settle({&sorted[starts[bucket]], count}, taken);
    }
  }
  std::vector<Slot> slots(size);
  for (auto [key, slot] : sorted) {
    slot.fingerprint = fingerprint_of(key);
    slots[place_of(key, pilots[first_slot(key, pilots.size())], size)] = slot;
  }
  return {std::move(pilots), std::move(slots)};
}

}  // namespace detg

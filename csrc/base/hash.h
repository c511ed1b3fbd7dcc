// 64-bit keys for sequences of ids. Stored tables hold these keys in place of the sequences, so
// changing anything here changes their formats.
#pragma once

#include <cstddef>
#include <cstdint>

namespace detg {

using Key = uint64_t;

constexpr Key kEmptySequence = 0x9e3779b97f4a7c15ULL;

// The key of a sequence with one more id. Never 0, which marks a free slot in hash tables.
inline Key extend(Key key, uint64_t id) {
  key = (key ^ (id + 1) * 0xd6e8feb86659fd93ULL) * 0xbf58476d1ce4e5b9ULL;
  key = (key ^ (key >> 32)) * 0x94d049bb133111ebULL;
  key ^= key >> 29;
  return key ? key : 1;
}

// Spreads keys over a table by their high bits.
inline size_t first_slot(Key key, size_t slots) { return ((key >> 32) * slots) >> 32; }

template <typename... Ids>
Key key_of(Ids... ids) {
  Key key = kEmptySequence;
  ((key = extend(key, static_cast<uint64_t>(ids))), ...);
  return key;
}

template <typename Sequence>
Key sequence_key(const Sequence& ids) {
  Key key = kEmptySequence;
  for (const auto id : ids) key = extend(key, static_cast<uint64_t>(id));
  return key;
}

}  // namespace detg

// Vectors on huge pages. With small pages, random reads miss the TLB more as a vector grows.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace detg {

// An empty vector with room for `count` items. Room that is never written costs no memory.
template <typename T>
std::vector<T> large_room(size_t count) {
  std::vector<T> items;
  items.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr uintptr_t kHugePage = 1 << 21;
  const auto start = reinterpret_cast<uintptr_t>(items.data());
  const uintptr_t first = (start + kHugePage - 1) & -kHugePage;
  const uintptr_t end = (start + count * sizeof(T)) & -kHugePage;
  if (first < end) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
#endif
  return items;
}

template <typename T>
std::vector<T> large_vector(size_t size) {
  std::vector<T> items = large_room<T>(size);
  items.resize(size);
  return items;
}

}  // namespace detg

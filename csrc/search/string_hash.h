// A polynomial hash of a string. The hash of two strings end to end follows from their own hashes.
#pragma once

#include "base/hash.h"

namespace detg {

struct StringHash {
  uint64_t value = 0;
  uint64_t shift = 1;  // the factor that moves another hash past this string

  void append(Key word) { append(StringHash{word, 0x9e3779b97f4a7c15ULL}); }
  void append(const StringHash& next) {
    value = value * next.shift + next.value;
    shift *= next.shift;
  }
};

}  // namespace detg

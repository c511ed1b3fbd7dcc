// Learns where words start, from the characters round each gap.
#pragma once

#include "base/progress.h"
#include "parser/perceptron.h"

namespace detg {

// Any number of lines, end to end.
struct Characters {
  // A word may hold a soft space, as in Vietnamese. The other kinds are the caller's own.
  enum Kind : uint8_t { kLineEnd, kHardSpace, kSoftSpace };

  Array<uint32_t> codes;
  Array<uint8_t> kinds;

  void check() const;
};

// `starts` flags the first character of each word.
Array<int8_t> train_segmenter(const Characters& text, const Array<bool>& starts, size_t size,
                              const Progress& progress);
// Where each word starts and ends, in two columns.
Array2D<int64_t> segment(const LazyArray<int8_t>& weights, const Characters& text);

}  // namespace detg

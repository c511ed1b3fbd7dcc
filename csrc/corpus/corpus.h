// A word-aligned parallel corpus with source trees, as flat arrays with the sentences end to end.
#pragma once

#include "base/checks.h"
#include "corpus/tree.h"

namespace detg {

// Row i of a flat array runs from offsets[i] to offsets[i + 1].
template <typename T>
Span<const T> row_of(const Array<T>& values, Span<const int64_t> offsets, size_t row) {
  return values.slice(offsets.at(row), offsets.at(row + 1));
}

struct Corpus : TreeColumns {
  Array<int64_t> source_offsets;
  Array<WordId> target;
  Array<int64_t> target_offsets;
  // Positions within their sentences. A pair's links are sorted by source position.
  Array<int32_t> link_sources, link_targets;
  Array<int64_t> link_offsets;

  // The number of sentence pairs.
  size_t size() const { return source_offsets.size() - 1; }

  void check() const {
    TreeColumns::check();
    if (source_offsets.empty()) throw std::invalid_argument("'source_offsets' is empty");
    check_offsets("source_offsets", source_offsets, size(), words.size());
    check_offsets("target_offsets", target_offsets, size(), target.size());
    check_offsets("link_offsets", link_offsets, size(), link_sources.size());
    check_length("link_targets", link_targets.size(), link_sources.size());
    for (size_t pair = 0; pair < size(); ++pair) {
      const Span<const int32_t> own_heads = row_of(heads, source_offsets, pair);
      const size_t target_size = row_of(target, target_offsets, pair).size();
      check_range("heads", own_heads, -1, own_heads.size());
      check_range("link_sources", row_of(link_sources, link_offsets, pair), 0, own_heads.size());
      check_range("link_targets", row_of(link_targets, link_offsets, pair), 0, target_size);
    }
  }
};

}  // namespace detg

// A source tree, its translation and the links between them, with each word's target span.
#pragma once

#include <algorithm>
#include <climits>
#include <vector>

#include "base/progress.h"
#include "corpus/corpus.h"

namespace detg {

// The positions first..last; empty by default.
struct Range {
  int first = INT_MAX, last = -1;

  bool empty() const { return last < first; }
  int size() const { return empty() ? 0 : last - first + 1; }
  bool overlaps(Range other) const { return first <= other.last && other.first <= last; }
  bool touches(Range other) const { return last + 1 == other.first || other.last + 1 == first; }
  bool within(Range other) const { return empty() || (other.first <= first && last <= other.last); }
  void cover(Range other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
};

// For each position the nearest one that is aligned, the right one on a tie; -1 if there is none.
std::vector<int> nearest_aligned(const std::vector<bool>& aligned);

class AlignedPair {
 public:
  AlignedPair(const Corpus& corpus, size_t index);

  // The range from the first to the last target word linked to these source words.
  Range span(Range source) const;
  Range span(int word) const { return spans_[word]; }
  // Whether these source words have a span that no other source word links into.
  bool consistent(Range source) const;
  bool consistent(int word) const { return consistent_[word]; }
  // The smallest range that covers the consistent spans at and below a node.
  Range subtree_span(int node) const { return subtree_spans_[node]; }
  // Whether the edge from this word to its head gives a rule.
  bool usable_edge(int dependent) const;

  // The source words linked to a target word, in order.
  const std::vector<int>& links_of(int position) const { return links_[position]; }
  bool aligned(int position) const { return !links_[position].empty(); }
  // The span itself, and each way to add up to max_growth unaligned neighbours to it, that has at
  // most max_words words.
  std::vector<Range> grown(Range span, int max_growth, int max_words) const;
  Span<const WordId> words_in(Range span) const {
    return span.empty() ? Span<const WordId>() : target.slice(span.first, span.last + 1);
  }

  const int32_t number;
  const Tree tree;
  const Span<const WordId> target;

 private:
  std::vector<std::vector<int>> links_;
  std::vector<Range> spans_, subtree_spans_;
  std::vector<bool> consistent_;
};

// A pair without links is skipped: it would teach that all of its words are deleted.
template <typename Visit>
void for_each_linked_pair(const Corpus& corpus, Visit visit, const Progress& progress = {}) {
  const size_t count = corpus.size();
  for (size_t index = 0; index < count; ++index) {
    const AlignedPair pair(corpus, index);
    if (!pair.span(Range{0, pair.tree.size() - 1}).empty()) visit(pair);
    if (progress && index % 1024 == 0) progress(index, count);
  }
}

}  // namespace detg

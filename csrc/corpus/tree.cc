#include "corpus/tree.h"

#include <algorithm>
#include <numeric>

#include "base/checks.h"

namespace detg {

void TreeColumns::check() const {
  check_length("tags", tags.size(), words.size());
  check_length("upos", upos.size(), words.size());
  check_length("relations", relations.size(), words.size());
  check_length("heads", heads.size(), words.size());
}

Tree::Tree(const TreeColumns& columns, size_t from, size_t to)
    : words(columns.words.slice(from, to)),
      tags(columns.tags.slice(from, to)),
      upos(columns.upos.slice(from, to)),
      relations(columns.relations.slice(from, to)),
      heads(columns.heads.slice(from, to)),
      dependents_(2 * words.size()),
      subtree_size_(words.size(), 1),
      first_(words.size()) {
  for (int node = 0; node < size(); ++node) {
    if (heads[node] < 0) {
      bottom_up_.push_back(node);
    } else {
      dependents_.at(2 * heads[node] + side_of(node)).push_back(node);
    }
  }
  const size_t roots = bottom_up_.size();
  for (size_t visited = 0; visited < bottom_up_.size(); ++visited) {
    const int node = bottom_up_[visited];
    std::reverse(dependents_[2 * node + kLeft].begin(), dependents_[2 * node + kLeft].end());
    for (const Side side : {kLeft, kRight}) {
      for (const int dependent : dependents(node, side)) bottom_up_.push_back(dependent);
    }
  }
  if (roots > 1 || length(bottom_up_) != size()) throw std::invalid_argument("heads form no tree");
  std::reverse(bottom_up_.begin(), bottom_up_.end());

  std::iota(first_.begin(), first_.end(), 0);
  last_ = first_;
  for (const int node : bottom_up_) {
    const int head = heads[node];
    if (head < 0) continue;
    subtree_size_[head] += subtree_size_[node];
    first_[head] = std::min(first_[head], first_[node]);
    last_[head] = std::max(last_[head], last_[node]);
  }
}

std::vector<FixedSpan> Tree::fixed_spans(int head, int max_words) const {
  // ends[side][k]: how far the head and its k nearest dependents on that side reach.
  std::vector<int> ends[2] = {{head}, {head}};
  for (const Side side : {kLeft, kRight}) {
    for (const int dependent : dependents(head, side)) {
      const int size = subtree_size_[dependent];
      const int first = side == kLeft ? ends[side].back() - size : ends[side].back() + 1;
      if (first_[dependent] != first || last_[dependent] != first + size - 1) break;
      const int end = side == kLeft ? first : last_[dependent];
      if (std::abs(end - head) >= max_words) break;
      ends[side].push_back(end);
    }
  }
  std::vector<FixedSpan> spans;
  for (int left = 0; left < length(ends[kLeft]); ++left) {
    for (int right = 0; right < length(ends[kRight]); ++right) {
      const FixedSpan span{ends[kLeft][left], ends[kRight][right], {left, right}};
      if (span.last - span.first < max_words) spans.push_back(span);
    }
  }
  return spans;
}

std::vector<FixedSpan> Tree::spans_from(int first, int max_words) const {
  std::vector<FixedSpan> spans;
  for (int last = first; last < std::min(size(), first + max_words); ++last) {
    spans.push_back({first, last, {}});
  }
  return spans;
}

}  // namespace detg

// A dependency tree with one root. It need not be projective. Positions count from 0.
#pragma once

#include <cstdint>
#include <vector>

#include "base/array.h"

namespace detg {

using WordId = int32_t;

enum Side { kLeft = 0, kRight = 1 };

// A head with the whole subtrees of its nearest dependents, covering first..last without a gap.
struct FixedSpan {
  int first, last;
  int dependents[2];  // how many on each side
};

// One or more trees, end to end, with an element for each word. A head is a position in its own
// sentence, and -1 at the root. An id is -1 if the vocabulary lacks it.
struct TreeColumns {
  Array<int32_t> words, tags, upos, relations, heads;

  void check() const;
};

class Tree {
 public:
  // The tree at positions from..to. The columns' memory must outlive it.
  Tree(const TreeColumns& columns, size_t from, size_t to);

  int size() const { return length(words); }
  int subtree_size(int node) const { return subtree_size_[node]; }
  // The first and the last word of a subtree.
  int leftmost(int node) const { return first_[node]; }
  int rightmost(int node) const { return last_[node]; }
  bool is_leaf(int node) const { return subtree_size_[node] == 1; }
  Side side_of(int dependent) const { return dependent < heads[dependent] ? kLeft : kRight; }
  // The one nearest to the head comes first.
  const std::vector<int>& dependents(int node, int side) const {
    return dependents_[2 * node + side];
  }
  int dependent_count(int node) const {
    return length(dependents(node, kLeft)) + length(dependents(node, kRight));
  }
  // Every node after all of its dependents.
  const std::vector<int>& bottom_up() const { return bottom_up_; }
  int root() const { return bottom_up_.back(); }
  // The fixed spans of a head that have at most max_words words. The first is the head alone.
  std::vector<FixedSpan> fixed_spans(int head, int max_words) const;
  // Every span that starts at a word, whether or not it fits the tree. Dependents are not counted.
  std::vector<FixedSpan> spans_from(int first, int max_words) const;

  const Span<const int32_t> words, tags, upos, relations, heads;

 private:
  std::vector<std::vector<int>> dependents_;
  std::vector<int> bottom_up_, subtree_size_, first_, last_;
};

}  // namespace detg

// Finds the spans of a sentence that are cohesive in its dependency tree.
#pragma once

#include "corpus/tree.h"

namespace detg {

// A span is cohesive if it is a head with whole subtrees of its dependents, or the whole subtrees
// of some siblings (the fixed and floating structures of Shen et al. 2008).
class Cohesion {
 public:
  static constexpr int kMaxWords = 40;  // a longer span never counts as cohesive

  explicit Cohesion(const Tree& tree) : cohesive_(tree.size()) {
    for (int first = 0; first < tree.size(); ++first) {
      for (int end = first + 1; end <= std::min(tree.size(), first + kMaxWords); ++end) {
        cohesive_[first] |= uint64_t{examine(tree, first, end)} << (end - first);
      }
    }
  }

  bool holds(int first, int end) const {
    return end - first <= kMaxWords && cohesive_[first] >> (end - first) & 1;
  }

 private:
  static bool examine(const Tree& tree, int first, int end) {
    int tops = 0, shared_head = 0;
    bool top_is_whole = true;
    for (int word = first; word < end; ++word) {
      const int head = tree.heads[word];
      const bool is_whole = tree.leftmost(word) >= first && tree.rightmost(word) < end;
      if (head >= first && head < end) {
        if (!is_whole) return false;
      } else {
        if (tops++ && head != shared_head) return false;
        shared_head = head;
        top_is_whole &= is_whole;
      }
    }
    return tops == 1 || top_is_whole;
  }

  std::vector<uint64_t> cohesive_;  // for each first word, a bit for each length of span
};

}  // namespace detg

// The source sides of head-dependents rules, for whole fragments and for pieces of them.
//
// The head, the inner dependents and the open-class leaves are each, as a group, matched by word
// or by part of speech. A part is a slot if it is inner or matched by part of speech.
#pragma once

#include "grammar/rule_table.h"

namespace detg {

// A head with so many of its nearest dependents on each side.
struct Extent {
  int left = 0, right = 0;

  int size() const { return left + right; }
};

// The dependents that are in `outer` and not in `core`, with the head. If the core has dependents,
// the piece is a *shell* (Li et al. 2014), and the head's part stands for the whole core.
struct Piece {
  Extent core, outer;

  bool is_shell() const { return core.size() > 0; }
};

// The extents that search builds at one node, and the pieces that lead to them.
class Fragment {
 public:
  // A shell has at most `shell_size` dependents. With 0, the only piece is the whole fragment.
  Fragment(const Tree& tree, int head, int shell_size)
      : whole{length(tree.dependents(head, kLeft)), length(tree.dependents(head, kRight))},
        tree_(tree),
        head_(head),
        shell_size_(shell_size) {}

  // Only a few left dependents may come before the last right one, which keeps the number of
  // extents linear in that of the dependents.
  bool has(Extent extent) const {
    return extent.left <= whole.left && extent.right <= whole.right &&
           (extent.right == whole.right || extent.left <= (shell_size_ ? kEarlyLeft : 0));
  }

  std::vector<Piece> pieces() const {
    if (!shell_size_) return {{{}, whole}};
    std::vector<Piece> found;
    for (Extent outer; outer.right <= whole.right; ++outer.right) {
      for (outer.left = !outer.right; has(outer); ++outer.left) {
        if (outer.size() < kMaxPhraseWords) found.push_back({{}, outer});
        for (int left = 0; left <= std::min(outer.left, shell_size_); ++left) {
          for (int right = !left; right <= std::min(outer.right, shell_size_ - left); ++right) {
            const Extent core{outer.left - left, outer.right - right};
            if (core.size() && has(core)) found.push_back({core, outer});
          }
        }
      }
    }
    return found;
  }

  // In source order.
  std::vector<int> parts(const Piece& piece) const {
    const std::vector<int>&left = tree_.dependents(head_, kLeft),
          &right = tree_.dependents(head_, kRight);
    std::vector<int> found(left.rend() - piece.outer.left, left.rend() - piece.core.left);
    found.push_back(head_);
    found.insert(found.end(), right.begin() + piece.core.right, right.begin() + piece.outer.right);
    return found;
  }

  const Extent whole;

 private:
  static constexpr int kEarlyLeft = 4;

  const Tree& tree_;
  const int head_, shell_size_;
};

struct FragmentForm {
  Key key;
  unsigned slots;  // bit k: part k is a slot
};

// The distinct forms of a piece, whose `parts` are in source order. A piece with more parts than a
// rule has room for has none.
inline std::vector<FragmentForm> fragment_forms(const Tree& tree, int head,
                                                const std::vector<int>& parts, bool is_shell,
                                                const OpenClasses& open_classes) {
  enum Group { kClosedLeaf = 0, kHead = 1, kInner = 2, kOpenLeaf = 4 };
  if (parts.size() > kMaxPhraseWords) return {};
  std::vector<Group> groups;
  unsigned present = 0;
  for (const int part : parts) {
    present |= groups.emplace_back(part == head                   ? kHead
                                   : !tree.is_leaf(part)          ? kInner
                                   : open_classes.has(tree, part) ? kOpenLeaf
                                                                  : kClosedLeaf);
  }
  std::vector<FragmentForm> forms;
  for (unsigned general = 0; general <= present; ++general) {
    if (general & ~present) continue;
    FragmentForm form{kEmptySequence, 0};
    for (int k = 0; k < length(parts); ++k) {
      const bool by_tag = general & groups[k];
      const int role = (groups[k] & (kHead | kInner)) | (is_shell && parts[k] == head ? kInner : 0);
      form.key =
          extend(form.key, key_of(role, by_tag, (by_tag ? tree.tags : tree.words)[parts[k]]));
      form.slots |= (by_tag || role & kInner) << k;
    }
    forms.push_back(form);
  }
  return forms;
}

}  // namespace detg

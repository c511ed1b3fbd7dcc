// The source sides of head-dependents rules.
//
// The head, the inner dependents and the open-class leaves are each, as a group, matched by word
// or by part of speech. A part is a slot if it is inner or matched by part of speech.
#pragma once

#include "grammar/rule_table.h"

namespace detg {

struct FragmentForm {
  Key key;
  unsigned slots;  // bit k: part k is a slot
};

// The distinct forms of a head's fragment, whose `parts` are in source order. A fragment with
// more parts than a rule has room for has none.
inline std::vector<FragmentForm> fragment_forms(const Tree& tree, int head,
                                                const std::vector<int>& parts,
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
      const int role = groups[k] & (kHead | kInner);
      form.key =
          extend(form.key, key_of(role, by_tag, (by_tag ? tree.tags : tree.words)[parts[k]]));
      form.slots |= (by_tag || groups[k] == kInner) << k;
    }
    forms.push_back(form);
  }
  return forms;
}

}  // namespace detg

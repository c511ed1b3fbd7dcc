// The stored form of rules, and look-up in it. Source sides are known by their keys alone.
#pragma once

#include <algorithm>

#include "base/hash.h"
#include "corpus/tree.h"
#include "grammar/rule_kinds.h"

namespace detg {

constexpr int kMaxPhraseWords = 8;  // on the source side: one bit each in TargetWord::links

struct TargetWord {
  static constexpr uint32_t kSlot = (1 << 24) - 1;  // for the one source part that it is linked to

  uint32_t word : 24;
  uint32_t links : 8;  // bit k: linked to the k-th part of the source side
};

// A rule with a target string. With one source word it is a word rule, or a deletion if the string
// is empty.
struct PhraseEntry {
  uint32_t target_begin, target_end;  // in the table's "targets"
  Probabilities probabilities;
};

// An edge rule names the strings of its head and its dependent by their word rules.
constexpr uint32_t kVariable = UINT32_MAX;

struct EdgeEntry {
  uint32_t head, dependent;  // index of a PhraseEntry; kVariable for a slot or a part of speech
  uint32_t orientation;
  float forward, backward;
};

constexpr RuleKind kEdgeForms[] = {RuleKind::kLexicalEdge, RuleKind::kGeneralHeadEdge,
                                   RuleKind::kGeneralDependentEdge};

inline Key edge_key(const Tree& tree, int dependent, RuleKind form) {
  const auto& head_ids = form == RuleKind::kGeneralHeadEdge ? tree.tags : tree.words;
  const auto& dependent_ids = form == RuleKind::kGeneralDependentEdge ? tree.tags : tree.words;
  return key_of(form, head_ids[tree.heads[dependent]], dependent_ids[dependent],
                tree.side_of(dependent), tree.relations[dependent], tree.is_leaf(dependent));
}

inline Key phrase_key(const Tree& tree, int first, int last) {
  return sequence_key(tree.words.slice(first, last + 1));
}

// Entries grouped by source key, the most frequent of each group first.
template <typename Entry>
class RuleTable {
 public:
  RuleTable(const Arrays& arrays, const std::string& name)
      : keys_(arrays.get_lazily<Key>(name + ".keys")),
        offsets_(arrays.get_lazily<uint32_t>(name + ".offsets")),
        entries_(arrays.get_lazily<Entry>(name + ".entries")),
        origins_(arrays.get_lazily<int32_t>(name + ".origins")) {}

  Span<const Entry> find(Key key, size_t limit) const {
    const size_t index = keys_.lower_bound(key);
    if (index == keys_.size() || keys_[index] != key) return {};
    const size_t first = offsets_.at(index), end = offsets_.at(index + 1);
    return entries_.slice(first, first + std::min(limit, end - first));
  }

  const Entry& at(uint32_t index) const { return entries_.at(index); }
  uint32_t index_of(const Entry& entry) const { return entries_.index_of(entry); }
  Origin origin(const Entry& entry) const { return {&origins_, index_of(entry)}; }

 private:
  CheckedSpan<Key> keys_;
  CheckedSpan<uint32_t> offsets_;
  CheckedSpan<Entry> entries_;
  CheckedSpan<int32_t> origins_;
};

struct PhraseTable : RuleTable<PhraseEntry> {
  PhraseTable(const Arrays& tables, const std::string& name)
      : RuleTable(tables, name), targets_(tables.get_lazily<TargetWord>(name + ".targets")) {
    if (tables.has(name + ".counts")) counts_ = tables.get_lazily<float>(name + ".counts");
  }

  float count(const PhraseEntry& entry) const {
    return counts_.empty() ? 0 : counts_.at(index_of(entry));
  }

  Span<const TargetWord> target(const PhraseEntry& entry) const {
    return targets_.slice(entry.target_begin, entry.target_end);
  }

 private:
  CheckedSpan<TargetWord> targets_;
  CheckedSpan<float> counts_;
};

}  // namespace detg

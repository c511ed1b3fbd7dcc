// The stored form of rules, and look-up in it. A source side is stored only as its hash key.
#pragma once

#include <algorithm>
#include <optional>

#include "base/checks.h"
#include "base/hash.h"
#include "corpus/tree.h"
#include "grammar/rule_kinds.h"

namespace detg {

constexpr int kMaxPhraseWords = 8;  // on the source side: one bit each in TargetWord::links

struct TargetWord {
  // In place of a word: the translation of the one source part that `links` names.
  static constexpr uint32_t kSlot = (1 << 24) - 1;

  uint32_t word : 24;
  uint32_t links : 8;  // bit k: linked to the k-th part of the source side
};

// A rule with a target string. With one source word it is a word rule, or a deletion if the string
// is empty.
struct PhraseEntry {
  uint32_t target_begin, target_end;  // in PhraseTable::targets
  Probabilities probabilities;
};

// A phrase as read from either sort of table.
struct StoredPhrase {
  uint32_t index;  // rises within a source side
  Probabilities probabilities;
  float count;  // 0 if the table has no counts
  Origin origin;
  Span<const TargetWord> target;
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

// Rules grouped by the key of their source side. A table may be huge, so `check` compares only
// lengths, and every index that is read from it is checked when it is used.
template <typename Entry>
struct RuleTable {
  LazyArray<Key> keys;          // sorted
  LazyArray<uint32_t> offsets;  // where each key's entries begin, and then the number of entries
  LazyArray<Entry> entries;     // for each key, the most frequent first
  LazyArray<int32_t> origins;   // for each entry, the number of a training pair that has it

  void check() const {
    check_length("offsets", offsets.size(), keys.size() + 1);
    check_length("origins", origins.size(), entries.size());
  }

  Span<const Entry> find(Key key, size_t limit) const {
    const size_t index = keys.lower_bound(key);
    if (index == keys.size() || keys[index] != key) return {};
    const size_t first = offsets.at(index), end = offsets.at(index + 1);
    return entries.slice(first, first + std::min(limit, end - first));
  }

  const Entry& at(uint32_t index) const { return entries.at(index); }
  uint32_t index_of(const Entry& entry) const { return entries.index_of(entry); }
  Origin origin(const Entry& entry) const { return {&origins, index_of(entry)}; }
};

using EdgeTable = RuleTable<EdgeEntry>;

struct PhraseTable : RuleTable<PhraseEntry> {
  LazyArray<TargetWord> targets;
  std::optional<LazyArray<float>> counts;  // for each entry; some older tables lack them

  void check() const {
    RuleTable::check();
    if (counts) check_length("counts", counts->size(), entries.size());
  }

  Span<const TargetWord> target(const PhraseEntry& entry) const {
    return targets.slice(entry.target_begin, entry.target_end);
  }

  StoredPhrase phrase(uint32_t index) const {
    const PhraseEntry& entry = at(index);
    return {index, entry.probabilities, counts ? counts->at(index) : 0, origin(entry),
            target(entry)};
  }

  // These two are as in PackedPhrases. A binary search has no one place to prefetch.
  void prefetch(Span<const Key>) const {}
  void read(Key source, size_t limit, std::vector<StoredPhrase>& phrases, Arena&) const {
    for (const PhraseEntry& entry : find(source, limit)) phrases.push_back(phrase(index_of(entry)));
  }
};

// A flag for each tag and each UPOS tag, by id. A word is open-class if either of its flags is set.
struct OpenClasses {
  Array<bool> tags, upos;

  bool has(const Tree& tree, int word) const {
    return (tree.tags[word] >= 0 && tags.at(tree.tags[word])) ||
           (tree.upos[word] >= 0 && upos.at(tree.upos[word]));
  }
};

// What each grammar stores.

// Version 1. Later ones are PackedPhrases.
struct SpanTables {
  PhraseTable phrases;
};

struct EdgeTables {
  PhraseTable phrases;
  EdgeTable edges;
};

struct FragmentTables {
  PhraseTable phrases;
  PhraseTable fragments;  // and their pieces
  // These two are as in extraction. Version 2 has no shell size, and only whole fragments.
  OpenClasses open;
  std::optional<Array<int32_t>> shell_size;  // one number

  void check() const {
    if (!shell_size) return;
    check_length("shell_size", shell_size->size(), 1);
    check_range("shell_size", *shell_size, 0, kMaxPhraseWords);
  }
};

}  // namespace detg

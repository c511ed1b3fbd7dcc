// The span grammar's stored phrases, at about 11 bytes each.
//
// A source side's *record* is a run of numbers of seven bits a byte: its size in bytes, the count
// of the source side, its number of rules, and how many of those were seen more than once. Then for
// each rule, most frequent first:
//
//   its count, if above 1       the count of its target side
//   its pattern of links        its target words, as many as the pattern has links
//   its lexical weights         2 + its training pair, or 0 for that of the rule before
//
// Relative frequencies follow from the counts exactly. A lexical weight w is kept as 32 sqrt(-w).
#pragma once

#include "base/key_map.h"
#include "base/perfect_hash.h"
#include "base/spill.h"
#include "grammar/rule_table.h"

namespace detg {

struct RecordSlot {
  uint32_t fingerprint, offset;
};

struct PackedPhrases {
  PerfectHash<RecordSlot> index;
  LazyArray<uint8_t> records;
  // Pattern i has the TargetWord::links from pattern_offsets[i] to pattern_offsets[i + 1].
  Array<uint8_t> pattern_links;
  Array<uint32_t> pattern_offsets;

  void prefetch(Span<const Key> sources) const { index.prefetch(sources); }
  // Appends the first `limit` phrases of a source side. Their words go to the arena.
  void read(Key source, size_t limit, std::vector<StoredPhrase>& phrases, Arena& arena) const;
};

class PhrasePacker {
 public:
  struct Phrase {
    uint64_t count, target_count;
    float lexical_forward, lexical_backward;
    int32_t origin;
    std::vector<TargetWord> target;
  };

  PhrasePacker(const Scratch& scratch, size_t rule_limit)
      : rule_limit_(rule_limit), records_(scratch, "records") {}

  // A source side's phrases must come together.
  void add(Key source, uint64_t source_count, Phrase phrase);
  // The records lack the beginning that has spilled, if any (see Column).
  PackedPhrases finish() &&;

 private:
  void write_record();
  uint32_t pattern_of(const std::vector<TargetWord>& target);

  const size_t rule_limit_;
  Key source_ = 0;
  uint64_t source_count_ = 0;
  std::vector<Phrase> phrases_;
  Column<uint8_t> records_;
  std::vector<std::pair<Key, RecordSlot>> slots_;
  KeyMap<uint32_t> patterns_;
  std::vector<uint8_t> pattern_links_;
  std::vector<uint32_t> pattern_offsets_{0};
};

}  // namespace detg

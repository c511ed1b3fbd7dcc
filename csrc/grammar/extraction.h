// Builds the edge grammar's tables from an aligned corpus.
#pragma once

#include "base/key_map.h"
#include "base/progress.h"
#include "corpus/aligned_pair.h"

namespace detg {

struct ExtractionOptions {
  int max_phrase_words;  // on either side
  int max_growth;        // unaligned target words that one span may take in
  int rule_limit;        // rules kept per source side
};

// Finds a word rule's place in the phrase table.
class WordRuleIndex {
 public:
  void add(Key source, Key target, uint32_t entry) { entries_[extend(source, target)] = entry; }
  const uint32_t* find(const AlignedPair& pair, int word, Range span) const {
    return entries_.find(extend(key_of(pair.tree.words[word]), sequence_key(pair.words_in(span))));
  }

 private:
  KeyMap<uint32_t> entries_;
};

// Adds "phrases.*" to the tables: word rules, deletions and fixed phrases. Word rules are exempt
// from the rule limit, since edge rules point at them.
WordRuleIndex extract_phrases(const Arrays& corpus, const ExtractionOptions& options,
                              const Progress& progress, Arrays& tables);

// Adds "edges.*" to the tables.
void extract_edges(const Arrays& corpus, const WordRuleIndex& word_rules,
                   const ExtractionOptions& options, const Progress& progress, Arrays& tables);

// Counted before any span grows.
struct EdgeCounts {
  size_t edges = 0, usable = 0, swapped = 0, adjacent = 0;
};

EdgeCounts count_edges(const Arrays& corpus);

}  // namespace detg

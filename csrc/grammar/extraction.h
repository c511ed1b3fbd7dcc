// Builds the grammars' tables from an aligned corpus.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/key_map.h"
#include "base/progress.h"
#include "base/spill.h"
#include "corpus/aligned_pair.h"
#include "grammar/packed_phrases.h"
#include "grammar/word_translations.h"

namespace detg {

struct ExtractionOptions {
  int max_phrase_words;  // on either side
  int max_growth;        // unaligned target words that one span may take in
  int rule_limit;        // rules kept per source side
  Scratch scratch;
  double discount;  // taken from each rule's count; the span grammar stores counts, and has none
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

enum class PhraseShapes { kWords, kFixedSpans, kAnySpan };

// Source words, each with the target word that is spelt like it.
using SameWords = std::vector<std::pair<WordId, WordId>>;

struct ExtractedPhrases {
  PhraseTable table;
  WordRuleIndex word_rules;
};

// Extracts word rules, deletions and phrases. Word rules are exempt from the rule limit, since edge
// rules point at them.
ExtractedPhrases extract_phrases(const Corpus& corpus, const WordTranslations& translations,
                                 PhraseShapes shapes, const ExtractionOptions& options,
                                 const Progress& progress);

// The tables that these return are only for saving: each array lacks the beginning that has
// spilled to the scratch folder, if any (see Column).
//
// Each of `same_words` counts as one more occurrence of a word rule. Long phrases that were seen
// once are most of a large table, and search hardly ever picks them. So they are kept, shortest
// first, only while their sizes have at most `max_rare_rules` occurrences in all.
PackedPhrases extract_span_grammar(const Corpus& corpus, const SameWords& same_words,
                                   size_t max_rare_rules, const ExtractionOptions& options,
                                   const Progress& progress);
EdgeTables extract_edge_grammar(const Corpus& corpus, const ExtractionOptions& options,
                                const Progress& progress);
FragmentTables extract_fragment_grammar(const Corpus& corpus, const OpenClasses& open_classes,
                                        int shell_size, const ExtractionOptions& options,
                                        const Progress& progress);

// How much of a corpus each grammar can learn from, before any span grows.
std::map<std::string, size_t> count_edges(const Corpus& corpus);
std::map<std::string, size_t> count_fragments(const Corpus& corpus);

}  // namespace detg

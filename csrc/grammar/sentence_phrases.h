// The word rules and phrases that match one sentence.
#pragma once

#include "base/arena.h"
#include "grammar/packed_phrases.h"
#include "search/sentence.h"

namespace detg {

// A stored target string at one place in a sentence. `parts` has the position of each source
// part. Slots are numbered in source order.
Span<const Symbol> instantiate(Span<const TargetWord> stored, Span<const int> parts, Arena& arena);

class SentencePhrases {
 public:
  struct Phrase {
    PhraseRule* rule;
    FixedSpan span;
    int head_word;  // the word rule that translates the head as the phrase does, or kNoWord
  };

  // kFixedSpans lists phrases under their head, and deletes only leaves. kAnySpan lists them under
  // their first word, and may delete any word but the root.
  enum Shapes { kFixedSpans, kAnySpan };

  static constexpr int kNoWord = -1;

  // The table is a PhraseTable or PackedPhrases. `wanted` has, for each position, word rules to
  // load even if they are past the limit.
  template <typename Table>
  SentencePhrases(const Table& table, const Sentence& sentence, int rule_limit, Shapes shapes,
                  std::vector<std::vector<StoredPhrase>> wanted, Arena& arena);

  // The rules for one word. At least one has target words, if only by copying.
  const std::vector<Rule*>& words(int position) const { return words_[position]; }
  const std::vector<Phrase>& phrases(int head) const { return phrases_[head]; }
  // The place of a table entry among words(position), or kNoWord.
  int word_of(int position, uint32_t entry) const;
  std::vector<Rule*> all() const;

 private:
  void add_learnt(const FixedSpan& span, std::vector<StoredPhrase>& stored);
  void load_words(int position, std::vector<StoredPhrase>& stored);
  void load_phrases(int head, const FixedSpan& span, const std::vector<StoredPhrase>& stored);
  void find_head_words(int head);
  PhraseRule* make_rule(const StoredPhrase& stored, int head, Span<const int> source);
  Rule* make_copy(int position, Span<const int> source);
  Span<const int> positions(int first, int last);

  const Sentence& sentence_;
  const Shapes shapes_;
  Arena& arena_;
  std::vector<std::vector<uint32_t>> entries_;  // rising, and parallel to words_
  std::vector<std::vector<Rule*>> words_;
  std::vector<std::vector<Phrase>> phrases_;
};

}  // namespace detg

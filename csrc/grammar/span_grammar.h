// Translation by spans of the source, in an order that the tree guides but does not dictate.
//
// A *block* is a phrase, which need not be a constituent, or two neighbouring runs that change
// places. A *run* is blocks in source order. The sentence is a run too, and is built from the left
// with its start attached, so that its hypotheses differ only in how they end.
//
// Two spans may change places if the tree holds each of them together, and neither has just one
// mark of a zone. Only the swaps that the features like best get to be searched.
#pragma once

#include <variant>

#include "grammar/packed_phrases.h"
#include "search/grammar.h"

namespace detg {

class SpanGrammar : public Grammar {
 public:
  explicit SpanGrammar(const PackedPhrases& phrases) : phrases_(phrases) {}
  explicit SpanGrammar(const SpanTables& tables) : phrases_(tables.phrases) {}

  std::unique_ptr<Proposer> prepare(const Sentence& sentence, int rule_limit,
                                    Arena& arena) const override;
  std::optional<Step> describe(const Hypothesis& hypothesis) const override;

 private:
  const std::variant<PackedPhrases, PhraseTable> phrases_;
};

}  // namespace detg

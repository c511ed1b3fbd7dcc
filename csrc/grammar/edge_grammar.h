// Translation by dependency edge transfer.
//
// A node starts from a word rule or a fixed phrase for its head. Stage k holds the hypotheses with
// k dependents covered. Each step takes the nearest uncovered dependent from one source side and
// puts it outermost on either target side. So siblings that stay on their side keep their order,
// and those that change side are mirrored. Punctuation neither changes side nor is crossed,
// which keeps a zone between its marks.
#pragma once

#include "grammar/edge_options.h"

namespace detg {

class EdgeGrammar : public Grammar {
 public:
  EdgeGrammar(const EdgeTables& tables, bool is_loose)
      : phrases_(tables.phrases),
        edges_(tables.edges),
        adjacency_(is_loose ? Adjacency::kLoose : Adjacency::kStrict) {}

  std::unique_ptr<Proposer> prepare(const Sentence& sentence, int rule_limit,
                                    Arena& arena) const override;
  std::optional<Step> describe(const Hypothesis& hypothesis) const override;

 private:
  const PhraseTable phrases_;
  const RuleTable<EdgeEntry> edges_;
  const Adjacency adjacency_;
};

}  // namespace detg

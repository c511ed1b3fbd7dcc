// Dependency-to-string translation (Xie et al. 2011), with fixed phrases and with rules for pieces
// of a fragment (Meng et al. 2013; Li et al. 2014).
//
// A node grows outward from its head, and stage k holds the extents with k dependents. A word rule
// or a fixed phrase translates an extent by itself. A head-dependents rule builds one from the head
// or from a smaller extent. The pseudo rule adds one dependent in source order.
#pragma once

#include "grammar/fragment_forms.h"
#include "search/grammar.h"

namespace detg {

class FragmentGrammar : public Grammar {
 public:
  explicit FragmentGrammar(const FragmentTables& tables) : tables_(tables) {}

  std::unique_ptr<Proposer> prepare(const Sentence& sentence, int rule_limit,
                                    Arena& arena) const override;
  std::optional<Step> describe(const Hypothesis& hypothesis) const override;

 private:
  const FragmentTables tables_;
};

}  // namespace detg

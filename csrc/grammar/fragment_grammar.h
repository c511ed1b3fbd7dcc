// Dependency-to-string translation (Xie et al. 2011).
//
// A head rule translates one word, and a head-dependents rule a head with all of its dependents.
// The pseudo rule keeps them all in source order. It attaches them one stage at a time, since a
// cube with an axis for each of thirty dependents cannot be searched; the real rules join in at the
// last stage.
#pragma once

#include "grammar/fragment_forms.h"
#include "search/grammar.h"

namespace detg {

class FragmentGrammar : public Grammar {
 public:
  explicit FragmentGrammar(const FragmentTables& tables)
      : words_(tables.phrases), fragments_(tables.fragments), open_classes_(tables.open) {}

  std::unique_ptr<Proposer> prepare(const Sentence& sentence, int rule_limit,
                                    Arena& arena) const override;
  std::optional<Step> describe(const Hypothesis& hypothesis) const override;

 private:
  const PhraseTable words_, fragments_;
  const OpenClasses open_classes_;
};

}  // namespace detg

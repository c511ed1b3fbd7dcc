#pragma once

#include "base/hash.h"
#include "search/rule.h"

namespace detg {

// What a grammar must know of a hypothesis to extend it. Search only compares these.
using GrammarState = uint64_t;

// A rule with its slots filled: a translation of a subtree, or of part of one.
struct Hypothesis {
  const Rule* rule;  // null in the last step, which only closes the sentence
  Span<const Hypothesis* const> tails;
  double score;
  GrammarState grammar_state;
  uint64_t* feature_states;
  float* values;  // what this step's context added to the rule's own feature values
  // The next of the worse hypotheses that were recombined into this one.
  const Hypothesis* alternative;

  Span<const Symbol> target() const {
    static constexpr Symbol kWhole = Symbol::slot(0);
    return rule ? rule->target : Span<const Symbol>(&kWhole, 1);
  }

  // Calls visit(rule, symbol) for each word of the best derivation, from left to right.
  template <typename Visit>
  void visit_words(const Visit& visit) const {
    for (const Symbol& symbol : target()) {
      if (symbol.is_slot()) {
        tails[symbol.tail()]->visit_words(visit);
      } else {
        visit(*rule, symbol);
      }
    }
  }
};

// A list of hypotheses, best first.
using Hypotheses = Span<const Hypothesis* const>;

}  // namespace detg

// A grammar proposes ways to translate each of its nodes, bottom-up. Those are the tree's nodes,
// or spans of the sentence.
//
// It may build a node's translations in several stages, each with a beam of its own. What
// survives the last stage is the node's translations. As with features, a Grammar is shared and a
// Proposer serves one sentence.
#pragma once

#include <memory>
#include <vector>

#include "base/arena.h"
#include "search/hypothesis.h"
#include "search/sentence.h"

namespace detg {

// A scored rule, perhaps with its last slot already filled.
struct Option {
  double score;  // for ordering only; the filler's included
  const Rule* rule;
  const Hypothesis* filler;
};

// Every combination of one option from a menu with one hypothesis for each remaining slot.
struct Cube {
  uint64_t menu;       // for Proposer::options; most cubes are never opened
  double best_option;  // that menu's top score
  Span<const Hypotheses> tails;
  GrammarState state;  // of the results
  double outlook;      // the most that the rest of the node's rules can add to them
};

// Search, as a grammar sees it.
class Chart {
 public:
  virtual ~Chart() = default;

  // Fills in the rule's values and score.
  virtual void score(Rule& rule) = 0;
  // What context is likely to add for the rule's own words.
  virtual double estimate(const Rule& rule) = 0;
  virtual Hypotheses translations(int node) const = 0;
  // What survived the stage before, grouped by grammar state. The groups stay valid.
  virtual Span<const Hypotheses> previous_stage() const = 0;

  // A rule without slots. Unlike a cube's corners, it is always tried.
  virtual void offer(const Rule& rule, GrammarState state, double outlook) = 0;
  virtual void offer(const Cube& cube) = 0;
};

class Proposer {
 public:
  virtual ~Proposer() = default;

  // Every rule with words of its own that may be proposed, for scorers that run before search.
  virtual std::vector<const Rule*> lexical_rules() const = 0;

  // The numbers from 0 of all nodes, each after those that it needs. The last is the sentence.
  virtual std::vector<int> plan(Chart& chart) = 0;
  virtual int stages(int node) const = 0;
  // The share of the beam and of the pop limit that a node gets.
  virtual double effort(int /*node*/) const { return 1; }
  // Must offer something that can be completed, whatever survived the stage before.
  virtual void propose(int node, int stage, Chart& chart) = 0;
  // Best first, and valid until the node is done.
  virtual Span<const Option> options(uint64_t menu) = 0;
};

class Grammar {
 public:
  virtual ~Grammar() = default;
  // Looks at no more than rule_limit rules for each source side. Rules live in the arena.
  virtual std::unique_ptr<Proposer> prepare(const Sentence& sentence, int rule_limit,
                                            Arena& arena) const = 0;
};

}  // namespace detg

// A grammar proposes ways to translate each of its nodes, bottom-up. A node is a cell of the chart:
// a node of the tree, or a span of the sentence.
//
// A node's translations may be built in several stages, each with a beam of its own. The survivors
// of the last stage are the node's translations. A Grammar is shared by all threads, and makes a
// Proposer for each sentence.
#pragma once

#include <memory>
#include <vector>

#include "base/arena.h"
#include "search/hypothesis.h"
#include "search/sentence.h"
#include "search/translation.h"

namespace detg {

// A scored rule, perhaps with its last slot already filled.
struct Option {
  double score;  // includes the filler's score; used only for ordering
  const Rule* rule;
  const Hypothesis* filler;
};

// A cube of cube pruning: every combination of one option from a rule list with one hypothesis for
// each remaining slot.
struct Cube {
  uint64_t rule_list;  // passed to Proposer::options, only if search opens the cube
  double best_option;  // the top score in that list
  Span<const Hypotheses> tails;
  GrammarState state;  // that the resulting hypotheses get
  double future_cost;  // the best score that the rest of the node's rules can add to them
};

// Search, as a grammar sees it.
class Chart {
 public:
  virtual ~Chart() = default;

  // Fills in the rules' values and scores. Give many at once: each call may enter Python.
  virtual void score(Span<Rule* const> rules) = 0;
  // What context is likely to add for the rule's own words.
  virtual double estimate(const Rule& rule) = 0;
  virtual Hypotheses translations(int node) const = 0;
  // What survived the stage before, grouped by grammar state. The groups stay valid.
  virtual Span<const Hypotheses> previous_stage() const = 0;

  // A rule without slots. Unlike a cube's corners, it is always tried.
  virtual void offer(const Rule& rule, GrammarState state, double future_cost) = 0;
  virtual void offer(const Cube& cube) = 0;
};

// How much of the beam and of the pop limit a node gets.
struct Share {
  double beam = 1, pops = 1;
};

class Proposer {
 public:
  virtual ~Proposer() = default;

  // Every rule with words of its own that may be proposed, for scorers that run before search.
  virtual std::vector<Rule*> lexical_rules() const = 0;

  // Lists the nodes, which are numbered from 0, each after those that it is built from. The last
  // one covers the sentence.
  virtual std::vector<int> plan(Chart& chart) = 0;
  virtual int stages(int node) const = 0;
  virtual Share share(int /*node*/) const { return {}; }
  // Must offer something that can be completed, whatever survived the stage before.
  virtual void propose(int node, int stage, Chart& chart) = 0;
  // The options of a rule list, best first. They stay valid until the node is done.
  virtual Span<const Option> options(uint64_t rule_list) = 0;
};

class Grammar {
 public:
  virtual ~Grammar() = default;
  // Looks at no more than rule_limit rules for each source side. Rules live in the arena.
  virtual std::unique_ptr<Proposer> prepare(const Sentence& sentence, int rule_limit,
                                            Arena& arena) const = 0;
  // The hypothesis's rule for a trace, without its values. Nothing if the rule decides nothing.
  virtual std::optional<Step> describe(const Hypothesis& hypothesis) const = 0;
};

}  // namespace detg

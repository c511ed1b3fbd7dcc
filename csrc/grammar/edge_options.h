// The ways to attach one dependent to its head, for each string that the head may have.
//
// Where several rules put the same translation in the same place, only the best is an option.
#pragma once

#include <limits>

#include "grammar/sentence_phrases.h"
#include "search/grammar.h"

namespace detg {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

// The first dependent on a side of the head is adjacent to it, and the later ones are apart.
enum Placement { kLeftFirst, kLeftLater, kRightFirst, kRightLater, kDrop, kPlacements };

inline Placement placement_on(int side, bool later) {
  return static_cast<Placement>(2 * side + later);
}

// Version 2 of the rules was tuned with kLoose, under which "apart" may also come first.
enum class Adjacency { kStrict, kLoose };

class EdgeOptions {
 public:
  // The dependent must be translated already. A leaf's translations have the number of their word
  // rule as their grammar state.
  EdgeOptions(const RuleTable<EdgeEntry>& table, int rule_limit, Adjacency adjacency,
              const SentencePhrases& phrases, const Tree& tree, int dependent, Chart& chart,
              Arena& arena);

  int dependent() const { return dependent_; }

  // `head` is the number of one of the head's word rules, or SentencePhrases::kNoWord.
  double best(int head, Placement placement) const { return by_head_[head + 1][placement].best; }
  Span<const Option> options(int head, Placement placement);

 private:
  struct RuleList {
    const Rule* rule = nullptr;  // the best rule that takes any filler
    std::vector<std::pair<int, const Rule*>> rules_by_filler;
    double best = kImpossible;
    std::vector<Option> options;
  };

  // A rule with the word rule that it needs for the head and the filler that it needs, if any.
  struct Match {
    EdgeRule* rule;
    int head, filler;
  };

  std::optional<Match> match(const EdgeEntry& entry, RuleKind form, Origin origin);
  EdgeRule* make_rule(RuleKind kind, Orientation orientation);
  void add(const Match& match);
  bool fits(int filler, Placement placement) const;
  void find_best_scores();

  const Adjacency adjacency_;
  const SentencePhrases& phrases_;
  const Tree& tree_;
  const int dependent_;
  Arena& arena_;
  const Hypotheses fillers_;
  std::vector<int> filler_of_word_;
  // The first holds the rules that take any head, which apply to the others as well.
  std::vector<std::array<RuleList, kPlacements>> by_head_;
};

}  // namespace detg

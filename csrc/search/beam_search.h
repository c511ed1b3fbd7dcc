// Bottom-up beam search over one sentence, with cube pruning and recombination. It knows no grammar
// and no particular feature.
//
// The caller drives it one stage at a time, so that several searches can advance in step:
//
//   while (search.propose()) {   // makes candidates, and scores them with the ordinary features
//     search.shortlist();        // only if there is a costly HypothesisFeature
//     search.select();           // recombines and prunes
//   }
//   search.propose_endings();
//   const Hypothesis& best = search.goal();
//
// Between any two of those calls, a HypothesisFeature may score the candidates: see `add_to`.
#pragma once

#include <cmath>

#include "base/key_map.h"
#include "search/cube_queue.h"
#include "search/linear_model.h"

namespace detg {

struct SearchOptions {
  size_t beam;       // hypotheses kept at each stage
  double threshold;  // none is kept whose exp(score) is below this share of the best one's
  size_t pop_limit;  // combinations scored at each stage
  int rule_limit;    // rules looked at for each source side
};

class BeamSearch final : private Chart {
 public:
  // Recombined hypotheses are needed only for n-best lists, so keeping them is optional.
  BeamSearch(const Grammar& grammar, const Features& features, Span<const double> weights,
             const Sentence& sentence, const SearchOptions& options, bool keep_alternatives);

  // Starts the next stage. Returns false if there is none left.
  bool propose();
  // Cuts the candidates down to those that survive recombination and pruning, plus up to one more
  // beam of those that were recombined into them: a costly feature sees more than the others'
  // states, and may prefer one of these. All the rest are dropped, even from n-best lists, because
  // their costly values are unknown.
  void shortlist();
  void select();
  void propose_endings();
  // The best whole translation, with the others as its alternatives. Each of these has no rule, and
  // one tail: a translation of the last node.
  const Hypothesis& goal();

  // Adds the candidates to the batch of the feature with this number.
  void add_to(HypothesisBatch& batch, size_t feature);
  // Takes back their values and states, from entry `first` on. Returns the entry after their last.
  size_t take_from(HypothesisBatch& batch, size_t feature, size_t first);

 private:
  using Ranked = std::vector<std::pair<double, uint32_t>>;  // candidates' priorities and indexes

  void score(Span<Rule* const> rules) override { model_.score(rules, arena_); }
  double estimate(const Rule& rule) override { return model_.estimate(rule, Cost::kAny); }
  Hypotheses translations(int node) const override { return translations_[node]; }
  Span<const Hypotheses> previous_stage() const override { return groups_; }
  void offer(const Rule& rule, GrammarState state, double future_cost) override;
  void offer(const Cube& cube) override { queue_.add(cube); }

  void add_candidate(const Rule* rule, size_t tail_count, GrammarState state, double future_cost);
  void pop_cubes();
  void score_candidates(void (FeatureFunction::*step)(const Batch&), Cost cost);
  void score_shortlist();
  void recombine();
  void prune(Ranked& ranked, double best) const;
  double recombine_and_prune();
  std::vector<const Hypothesis*> keep_best();
  Hypothesis* keep(const Hypothesis& candidate, bool with_state);
  void group_by_state(std::vector<const Hypothesis*> survivors);

  const Sentence& sentence_;
  const SearchOptions options_;
  const bool keep_alternatives_;
  Arena arena_;
  LinearModel model_;
  const std::unique_ptr<Proposer> proposer_;
  std::vector<int> nodes_;  // in the order of the grammar's plan
  std::vector<Hypotheses> translations_, groups_;
  std::vector<HypothesisBatch::State> kept_objects_;

  // Where the search stands.
  size_t nodes_done_ = 0;
  int stage_ = 0;
  Share share_;

  // One stage's candidates. The buffers are reused; only survivors move to the arena.
  CubeQueue queue_;
  std::vector<Hypothesis> candidates_;
  std::vector<double> future_costs_;
  std::vector<Key> signatures_;
  // The states that hypothesis features own. This stays empty if there are no such features.
  std::vector<std::vector<HypothesisBatch::State>> objects_;
  std::vector<const Hypothesis*> tails_;
  std::vector<uint64_t> states_;
  std::vector<float> values_;
  KeyMap<uint32_t> class_numbers_;
  Ranked winners_;  // one for each signature
};

}  // namespace detg

// Bottom-up beam search with recombination. It knows no grammar and no feature.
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
  // Recombined hypotheses are needed only for n-best lists.
  BeamSearch(Proposer& proposer, LinearModel& model, const SearchOptions& options,
             bool keep_alternatives, Arena& arena)
      : proposer_(proposer),
        model_(model),
        options_(options),
        keep_alternatives_(keep_alternatives),
        arena_(arena) {}

  // The best whole translation, with the others as its alternatives. These have no rule, and one
  // tail: a translation of the root.
  const Hypothesis& run();

 private:
  void score(Span<Rule* const> rules) override { model_.score(rules, arena_); }
  double estimate(const Rule& rule) override { return model_.estimate(rule); }
  Hypotheses translations(int node) const override { return translations_[node]; }
  Span<const Hypotheses> previous_stage() const override { return groups_; }
  void offer(const Rule& rule, GrammarState state, double future_cost) override;
  void offer(const Cube& cube) override { queue_.add(cube); }

  size_t share_of(size_t limit) const { return std::ceil(beam_fraction_ * limit); }
  void add_candidate(const Rule* rule, size_t tail_count, GrammarState state, double future_cost);
  void pop_cubes();
  void score_candidates(void (FeatureFunction::*step)(const Batch&));
  void recombine();
  std::vector<const Hypothesis*> keep_best();
  Hypothesis* keep(const Hypothesis& candidate, bool with_state);
  void group_by_state(std::vector<const Hypothesis*> survivors);

  Proposer& proposer_;
  LinearModel& model_;
  const SearchOptions options_;
  const bool keep_alternatives_;
  Arena& arena_;
  std::vector<Hypotheses> translations_, groups_;
  double beam_fraction_ = 1;  // of the current node

  // One stage's candidates. The buffers are reused; only survivors move to the arena.
  CubeQueue queue_;
  std::vector<Hypothesis> candidates_;
  std::vector<double> future_costs_;
  std::vector<const Hypothesis*> tails_;
  std::vector<uint64_t> states_;
  std::vector<float> values_;
  std::vector<Key> signatures_;
  KeyMap<uint32_t> class_numbers_;
  std::vector<std::pair<double, uint32_t>> winners_;  // priority and index, one for each signature
};

}  // namespace detg

#include "search/beam_search.h"

#include <cmath>

namespace detg {

const Hypothesis& BeamSearch::run() {
  const std::vector<int> nodes = proposer_.plan(*this);
  translations_.resize(nodes.size());
  for (const int node : nodes) {
    beam_fraction_ = proposer_.beam_fraction(node);
    groups_.clear();
    for (int stage = 0, stages = proposer_.stages(node); stage < stages; ++stage) {
      proposer_.propose(node, stage, *this);
      pop_cubes();
      score_candidates(&FeatureFunction::combine);
      std::vector<const Hypothesis*> survivors = keep_best();
      if (stage + 1 < stages) {
        group_by_state(std::move(survivors));
      } else {
        translations_[node] = arena_.copy(survivors);
      }
    }
  }
  // Finishing sets no state, so all whole translations recombine into one.
  for (const Hypothesis* translation : translations_[nodes.back()]) {
    tails_.push_back(translation);
    add_candidate(nullptr, 1, 0, 0);
  }
  score_candidates(&FeatureFunction::finish);
  return *keep_best().front();
}

void BeamSearch::offer(const Rule& rule, GrammarState state, double future_cost) {
  add_candidate(&rule, 0, state, future_cost);
}

// The candidate's tails are the last entries of tails_.
void BeamSearch::add_candidate(const Rule* rule, size_t tail_count, GrammarState state,
                               double future_cost) {
  double score = rule ? rule->score : 0;
  for (size_t k = tails_.size() - tail_count; k < tails_.size(); ++k) score += tails_[k]->score;
  candidates_.push_back({rule, {nullptr, tail_count}, score, state, nullptr, nullptr, nullptr});
  future_costs_.push_back(future_cost);
}

void BeamSearch::pop_cubes() {
  queue_.pop(share_of(options_.pop_limit), proposer_,
             [&](const Cube& cube, const Option& option, const uint32_t* places) {
               for (size_t k = 0; k < cube.tails.size(); ++k) {
                 tails_.push_back(cube.tails[k][places[k]]);
               }
               if (option.filler) tails_.push_back(option.filler);
               add_candidate(option.rule, cube.tails.size() + (option.filler != nullptr),
                             cube.state, cube.future_cost);
             });
  queue_.clear();
}

void BeamSearch::score_candidates(void (FeatureFunction::*step)(const Batch&)) {
  const size_t count = candidates_.size();
  if (!count) throw std::logic_error("the grammar proposed nothing");
  states_.resize(count * model_.state_words());
  values_.assign(count * model_.value_count(), 0);
  signatures_.resize(count);
  const Hypothesis* const* tails = tails_.data();
  for (size_t index = 0; index < count; ++index) {
    Hypothesis& candidate = candidates_[index];
    candidate.tails = {tails, candidate.tails.size()};
    tails += candidate.tails.size();
    candidate.feature_states = states_.data() + index * model_.state_words();
    candidate.values = values_.data() + index * model_.value_count();
    signatures_[index] = key_of(candidate.grammar_state);
  }
  model_.apply(step, {candidates_.data(), count}, {signatures_.data(), count});
}

void BeamSearch::recombine() {
  class_numbers_.clear();
  winners_.clear();
  for (uint32_t index = 0; index < candidates_.size(); ++index) {
    Hypothesis& candidate = candidates_[index];
    const std::pair entry(candidate.score + future_costs_[index], index);
    uint32_t& number = class_numbers_[signatures_[index]];
    if (!number) {
      winners_.push_back(entry);
      number = winners_.size();
      continue;
    }
    Hypothesis& winner = candidates_[winners_[number - 1].second];
    if (candidate.score > winner.score) {
      candidate.alternative = &winner;
      winners_[number - 1] = entry;
    } else {
      candidate.alternative = std::exchange(winner.alternative, &candidate);
    }
  }
}

// Ends the stage. The survivors come best first.
std::vector<const Hypothesis*> BeamSearch::keep_best() {
  recombine();
  const auto better = [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first > b.first : a.second < b.second;
  };
  if (const size_t beam = share_of(options_.beam); winners_.size() > beam) {
    std::nth_element(winners_.begin(), winners_.begin() + beam, winners_.end(), better);
    winners_.resize(beam);
  }
  std::sort(winners_.begin(), winners_.end(), better);

  const double floor = winners_.front().first + std::log(options_.threshold);
  std::vector<const Hypothesis*> survivors;
  for (const auto& [priority, index] : winners_) {
    if (priority < floor) break;
    Hypothesis* kept = keep(candidates_[index], true);
    survivors.push_back(kept);
    while (keep_alternatives_ && kept->alternative) {
      Hypothesis* alternative = keep(*kept->alternative, false);
      kept->alternative = alternative;
      kept = alternative;
    }
    kept->alternative = nullptr;
  }
  candidates_.clear();
  future_costs_.clear();
  tails_.clear();
  return survivors;
}

Hypothesis* BeamSearch::keep(const Hypothesis& candidate, bool with_state) {
  Hypothesis* kept = arena_.keep(candidate);
  kept->tails = arena_.copy(candidate.tails.begin(), candidate.tails.size());
  kept->values = arena_.copy(candidate.values, model_.value_count()).begin();
  kept->feature_states =
      with_state ? arena_.copy(candidate.feature_states, model_.state_words()).begin() : nullptr;
  return kept;
}

void BeamSearch::group_by_state(std::vector<const Hypothesis*> survivors) {
  std::stable_sort(survivors.begin(), survivors.end(), [](const auto* a, const auto* b) {
    return a->grammar_state < b->grammar_state;
  });
  const Hypotheses all = arena_.copy(survivors);
  groups_.clear();
  for (size_t start = 0, end = 0; start < all.size(); start = end) {
    while (end < all.size() && all[end]->grammar_state == all[start]->grammar_state) ++end;
    groups_.push_back(all.slice(start, end));
  }
}

}  // namespace detg

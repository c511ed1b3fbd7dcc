#include "search/beam_search.h"

namespace detg {
namespace {

// Keeps the items with these indexes, in this order.
template <typename T>
void keep_only(std::vector<T>& items, const std::vector<uint32_t>& rising) {
  for (size_t place = 0; place < rising.size(); ++place)
    std::swap(items[place], items[rising[place]]);
  items.resize(rising.size());
}

}  // namespace

BeamSearch::BeamSearch(const Grammar& grammar, const Features& features, Span<const double> weights,
                       const Sentence& sentence, const SearchOptions& options,
                       bool keep_alternatives)
    : sentence_(sentence),
      options_(options),
      keep_alternatives_(keep_alternatives),
      model_(features, weights, sentence),
      proposer_(grammar.prepare(sentence, options.rule_limit, arena_)) {
  nodes_ = proposer_->plan(*this);
  translations_.resize(nodes_.size());
}

bool BeamSearch::propose() {
  if (nodes_done_ == nodes_.size()) return false;
  const int node = nodes_[nodes_done_];
  share_ = proposer_->share(node);
  proposer_->propose(node, stage_, *this);
  pop_cubes();
  score_candidates(&FeatureFunction::combine, Cost::kCheap);
  if (model_.has_costly()) score_shortlist();
  return true;
}

// The tails' words have paid the costly features already, so a rule's own words pay an estimate.
void BeamSearch::score_shortlist() {
  const auto add_estimates = [&](double sign) {
    for (size_t index = 0; index < candidates_.size(); ++index) {
      future_costs_[index] += sign * model_.estimate(*candidates_[index].rule, Cost::kCostly);
    }
  };
  if (candidates_.size() > std::ceil(share_.beam * options_.beam)) {
    add_estimates(1);
    shortlist();
    add_estimates(-1);
  }
  const size_t count = candidates_.size();
  model_.apply(&FeatureFunction::combine, Cost::kCostly, {candidates_.data(), count},
               {signatures_.data(), count});
}

void BeamSearch::shortlist() {
  const double best = recombine_and_prune();
  Ranked losers;
  for (const auto& [priority, winner] : winners_) {
    for (auto* loser = candidates_[winner].alternative; loser; loser = loser->alternative) {
      const uint32_t index = loser - candidates_.data();
      losers.emplace_back(loser->score + future_costs_[index], index);
    }
  }
  prune(losers, best);

  std::vector<uint32_t> chosen;
  for (const Ranked* ranked : {&winners_, &losers}) {
    for (const auto& [priority, index] : *ranked) chosen.push_back(index);
  }
  std::sort(chosen.begin(), chosen.end());
  keep_only(candidates_, chosen);
  keep_only(future_costs_, chosen);
  keep_only(signatures_, chosen);
  if (!objects_.empty()) keep_only(objects_, chosen);
  for (Hypothesis& candidate : candidates_) candidate.alternative = nullptr;
}

void BeamSearch::select() {
  const int node = nodes_[nodes_done_];
  std::vector<const Hypothesis*> survivors = keep_best();
  if (++stage_ < proposer_->stages(node)) return group_by_state(std::move(survivors));
  translations_[node] = arena_.copy(survivors);
  groups_.clear();
  stage_ = 0;
  ++nodes_done_;
}

// Finishing sets no state, so all whole translations recombine into one.
void BeamSearch::propose_endings() {
  for (const Hypothesis* translation : translations_[nodes_.back()]) {
    tails_.push_back(translation);
    add_candidate(nullptr, 1, 0, 0);
  }
  score_candidates(&FeatureFunction::finish, Cost::kAny);
}

const Hypothesis& BeamSearch::goal() { return *keep_best().front(); }

void BeamSearch::add_to(HypothesisBatch& batch, size_t feature) {
  for (Hypothesis& candidate : candidates_)
    batch.add(sentence_, candidate, model_.state_offset(feature));
}

size_t BeamSearch::take_from(HypothesisBatch& batch, size_t feature, size_t first) {
  objects_.resize(candidates_.size());
  for (size_t index = 0; index < candidates_.size(); ++index) {
    if (auto state =
            model_.take(feature, batch, first + index, candidates_[index], signatures_[index])) {
      objects_[index].push_back(std::move(state));
    }
  }
  return first + candidates_.size();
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
  queue_.pop(std::ceil(share_.pops * options_.pop_limit), *proposer_,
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

void BeamSearch::score_candidates(void (FeatureFunction::*step)(const Batch&), Cost cost) {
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
  model_.apply(step, cost, {candidates_.data(), count}, {signatures_.data(), count});
}

// Finds the best candidate of each signature, and chains the others to it as its alternatives.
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

// Sorts best first, and applies the beam and the threshold.
void BeamSearch::prune(Ranked& ranked, double best) const {
  const auto better = [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first > b.first : a.second < b.second;
  };
  if (const size_t beam = std::ceil(share_.beam * options_.beam); ranked.size() > beam) {
    std::nth_element(ranked.begin(), ranked.begin() + beam, ranked.end(), better);
    ranked.resize(beam);
  }
  std::sort(ranked.begin(), ranked.end(), better);
  const double floor = best + std::log(options_.threshold);
  while (!ranked.empty() && ranked.back().first < floor) ranked.pop_back();
}

// Leaves the survivors in winners_, and returns the best one's priority.
double BeamSearch::recombine_and_prune() {
  recombine();
  const double best = std::max_element(winners_.begin(), winners_.end())->first;
  prune(winners_, best);
  return best;
}

// Ends the stage. The survivors come best first.
std::vector<const Hypothesis*> BeamSearch::keep_best() {
  recombine_and_prune();
  std::vector<const Hypothesis*> survivors;
  for (const auto& [priority, index] : winners_) {
    if (!objects_.empty()) {
      kept_objects_.insert(kept_objects_.end(), objects_[index].begin(), objects_[index].end());
    }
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
  objects_.clear();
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

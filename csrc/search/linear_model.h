// All the features of one sentence, with their weights.
#pragma once

#include "base/arena.h"
#include "search/hypothesis_feature.h"

namespace detg {

enum class Cost { kCheap, kCostly, kAny };  // chooses features

class LinearModel {
 public:
  LinearModel(const Features& features, Span<const double> weights, const Sentence& sentence)
      : weights_(weights) {
    size_t value_count = 0;
    for (const auto& feature : features) {
      Part part{feature->prepare(sentence), value_count, feature->values().size(), state_words_};
      value_count += part.value_count;
      const size_t state_size = dynamic_cast<const HypothesisFeature*>(feature.get())
                                    ? HypothesisBatch::state_size(part.value_count)
                                    : part.function->state_size();
      state_words_ += (state_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
      has_costly_ |= part.function->is_costly();
      parts_.push_back(std::move(part));
    }
    if (value_count != weights.size()) throw std::invalid_argument("one weight per value needed");
  }

  size_t value_count() const { return weights_.size(); }
  bool has_costly() const { return has_costly_; }
  size_t state_words() const { return state_words_; }
  size_t state_offset(size_t feature) const { return parts_[feature].state_offset; }

  void score(Span<Rule* const> rules, Arena& arena) {
    if (rules.empty()) return;
    float* values = arena.make<float>(rules.size() * value_count()).begin();
    for (Part& part : parts_) {
      part.function->score_rules({rules, values + part.first_value, value_count()});
    }
    for (Rule* rule : rules) {
      rule->values = values;
      rule->score = weigh(values, 0, value_count());
      values += value_count();
    }
  }

  double estimate(const Rule& rule, Cost cost) {
    guesses_.assign(value_count(), 0);
    for (Part& part : parts_) {
      if (part.has(cost)) part.function->estimate_rule(rule, guesses_.data() + part.first_value);
    }
    return weigh(guesses_.data(), 0, value_count());
  }

  // Runs one step (combine or finish) of those features that have a state, and adds to the scores.
  void apply(void (FeatureFunction::*step)(const Batch&), Cost cost, Span<Hypothesis> hypotheses,
             Span<Key> signatures) {
    for (Part& part : parts_) {
      if (!part.function->state_size() || !part.has(cost)) continue;
      ((*part.function).*step)(Batch(hypotheses, signatures, part.state_offset, part.first_value));
      for (Hypothesis& hypothesis : hypotheses) {
        hypothesis.score += weigh(hypothesis.values, part.first_value, part.value_count);
      }
    }
  }

  // Adds what a HypothesisFeature gave one entry of its batch to that hypothesis's score.
  HypothesisBatch::State take(size_t feature, HypothesisBatch& batch, size_t index,
                              Hypothesis& hypothesis, Key& signature) const {
    const Part& part = parts_[feature];
    auto state = batch.store(index, hypothesis.values + part.first_value, signature);
    hypothesis.score += weigh(hypothesis.values, part.first_value, part.value_count);
    return state;
  }

 private:
  struct Part {
    std::unique_ptr<FeatureFunction> function;
    size_t first_value, value_count, state_offset;

    bool has(Cost cost) const {
      return cost == Cost::kAny || function->is_costly() == (cost == Cost::kCostly);
    }
  };

  double weigh(const float* values, size_t first, size_t count) const {
    double sum = 0;
    for (size_t index = first; index < first + count; ++index)
      sum += weights_[index] * values[index];
    return sum;
  }

  Span<const double> weights_;
  std::vector<Part> parts_;
  std::vector<float> guesses_;
  size_t state_words_ = 0;
  bool has_costly_ = false;
};

}  // namespace detg

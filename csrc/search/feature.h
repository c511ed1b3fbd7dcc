// A feature gives one or more values to every derivation. They are sums over its steps.
//
// A Feature is shared by all threads and never changes. It makes a Scorer for each sentence,
// which one thread uses and which may cache what it likes.
#pragma once

#include <memory>
#include <new>
#include <string>
#include <vector>

#include "search/hypothesis.h"
#include "search/sentence.h"

namespace detg {

// One feature's view of the hypotheses that search is about to choose from. They come all at
// once so that a neural feature can batch its work.
class Batch {
 public:
  Batch(Span<Hypothesis> hypotheses, Span<Key> signatures, size_t state_offset, size_t value_offset)
      : hypotheses_(hypotheses),
        signatures_(signatures),
        state_offset_(state_offset),
        value_offset_(value_offset) {}

  size_t size() const { return hypotheses_.size(); }
  const Rule& rule(size_t index) const { return *hypotheses_[index].rule; }
  // For `finish`: whether the translation began with a rule of the kind kStart.
  bool has_start(size_t index) const {
    return hypotheses_[index].tails[0]->rule->kind == RuleKind::kAppend;
  }
  float* values(size_t index) const { return hypotheses_[index].values + value_offset_; }

  template <typename State>
  const State& tail_state(size_t index, int tail) const {
    return *reinterpret_cast<const State*>(hypotheses_[index].tails[tail]->feature_states +
                                           state_offset_);
  }

  // Hypotheses whose states have the same signature() must score alike in every context.
  template <typename State>
  void set_state(size_t index, const State& state) const {
    static_assert(std::is_trivially_copyable_v<State> && alignof(State) <= alignof(uint64_t));
    new (hypotheses_[index].feature_states + state_offset_) State(state);
    signatures_[index] = extend(signatures_[index], state.signature());
  }

 private:
  Span<Hypothesis> hypotheses_;
  Span<Key> signatures_;
  size_t state_offset_, value_offset_;
};

// `values` are always this feature's own, and start at zero.
class Scorer {
 public:
  virtual ~Scorer() = default;

  // What a rule is worth in any context.
  virtual void score_rule(const Rule&, float* /*values*/) {}

  // A guess at what context will add to a rule's own words. It only decides what is tried first.
  virtual void estimate_rule(const Rule&, float* /*values*/) {}

  // The rest is for features that look across rules; search skips it if the size is 0.
  virtual size_t state_size() const { return 0; }
  // Sets each hypothesis's state and values. A value may include an estimate for words whose
  // context is still open, provided that a later step or `finish` takes it back. A
  // rule of the kind kStart gets the state of the sentence's start.
  virtual void combine(const Batch&) {}
  // What is left to add when the hypotheses' only tails turn out to be whole sentences.
  virtual void finish(const Batch&) {}
};

struct FeatureValue {
  std::string name;
  double initial_weight;  // where tuning starts
};

class Feature {
 public:
  virtual ~Feature() = default;
  virtual std::vector<FeatureValue> values() const = 0;
  virtual std::unique_ptr<Scorer> prepare(const Sentence& sentence) const = 0;
};

using Features = std::vector<std::shared_ptr<const Feature>>;

}  // namespace detg

// A feature gives one or more values to every derivation. Each is a sum over the derivation's
// steps.
//
// Most features are best written in Python: see fairseq_detg/decoder/features. To write one in C++:
//  1. Derive from Feature. Name its values, and let `prepare` make a FeatureFunction.
//  2. If the values depend on the rule alone, override `score_rule`, and you are done
//     (features/rule_feature.h makes that shorter still).
//  3. If they depend on neighbouring words, keep those in a small state struct, and override
//     `state_size`, `combine` and `finish`. features/language_model.h is the example. If they
//     depend on all the words, or are costly, derive from HypothesisFeature instead.
//  4. Bind the class in bindings/features.cc, and construct it in a Python Feature's
//     `core_features`. What Python computes for each sentence beforehand arrives as an Annotation.
//
// A Feature is shared by all threads and never changes. A FeatureFunction serves one sentence on
// one thread, and may cache what it likes.
#pragma once

#include <memory>
#include <new>
#include <string>
#include <vector>

#include "search/hypothesis.h"
#include "search/sentence.h"

namespace detg {

// One feature's view of the hypotheses of one stage. They come together so that a neural feature
// can batch its work.
class Batch {
 public:
  Batch(Span<Hypothesis> hypotheses, Span<Key> signatures, size_t state_offset, size_t value_offset)
      : hypotheses_(hypotheses),
        signatures_(signatures),
        state_offset_(state_offset),
        value_offset_(value_offset) {}

  size_t size() const { return hypotheses_.size(); }
  const Rule& rule(size_t index) const { return *hypotheses_[index].rule; }
  // For `finish`: whether the translation already contains the start of the sentence.
  bool has_start(size_t index) const { return hypotheses_[index].tails[0]->rule->is_prefix; }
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

// One feature's view of rules that a grammar wants scored.
struct RuleBatch {
  Span<Rule* const> rules;
  float* first_values;
  size_t stride;

  float* values(size_t index) const { return first_values + index * stride; }
};

// `values` always points to this feature's own values, which start at zero.
class FeatureFunction {
 public:
  virtual ~FeatureFunction() = default;

  // The values that a rule has in any context. Override either of the two.
  virtual void score_rule(const Rule&, float* /*values*/) {}
  virtual void score_rules(const RuleBatch& batch) {
    for (size_t index = 0; index < batch.rules.size(); ++index) {
      score_rule(*batch.rules[index], batch.values(index));
    }
  }

  // A guess at what context will add to a rule's own words. It only decides what is tried first.
  virtual void estimate_rule(const Rule&, float* /*values*/) {}

  // The rest is for features that look across rules; search skips it if the size is 0.
  virtual size_t state_size() const { return 0; }
  // If so, `combine` gets only the hypotheses that the other features would keep.
  virtual bool is_costly() const { return false; }
  // Sets each hypothesis's state and values. A value may include an estimate for words whose
  // context is still open, provided that a later step or `finish` takes it back. A rule with
  // `is_start` must get the state of the sentence's start.
  virtual void combine(const Batch&) {}
  // Adds what the ends of the sentence contribute. Each hypothesis has no rule, and one tail: a
  // whole translation.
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
  virtual std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const = 0;
};

using Features = std::vector<std::shared_ptr<const Feature>>;

}  // namespace detg

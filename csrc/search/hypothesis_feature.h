// A feature that sees whole hypotheses, such as a neural model of the target prefix.
//
// It differs from the features of feature.h in four ways:
//  - It is called once per stage for all the sentences of a batch, which then advance in step.
//  - It gives each hypothesis's total values. Search charges the difference from the tails' totals,
//    so an estimate for an incomplete context is taken back without further work.
//  - Its states are objects of any size. Search drops those of the hypotheses that it prunes.
//  - It may be costly, and then runs only on the shortlist that the other features leave.
#pragma once

#include "search/feature.h"
#include "search/string_hash.h"
#include "search/translation.h"

namespace detg {

class HypothesisBatch {
 public:
  using State = std::shared_ptr<const void>;

  // A smaller hypothesis that fills a slot, and the range of words that it provides.
  struct Tail {
    int start, end;
    const void* state;
  };

  size_t size() const { return entries_.size(); }
  const Sentence& sentence(size_t index) const { return *entries_[index].sentence; }
  // The last rule applied. In `finish`, that of the whole translation.
  const Rule& rule(size_t index) const;
  // These two take time in proportion to the hypothesis's length.
  std::vector<WordId> words(size_t index) const;
  AlignedWords aligned_words(size_t index) const;
  // In target order. In `finish` there is one: the whole translation.
  std::vector<Tail> tails(size_t index) const;

  // The feature's values for the whole hypothesis. They start as the sums of the tails' totals.
  double* totals(size_t index) { return &totals_[index * value_count_]; }
  void set_state(size_t index, State state) { entries_[index].state = std::move(state); }
  // Hypotheses with one signature may be recombined, so they must score alike in every context.
  // By default, only those with the same words and links have the same signature.
  void set_signature(size_t index, Key signature) { entries_[index].signature = signature; }

  // The rest is for search.

  // What a hypothesis stores for the feature. Its totals follow, as doubles.
  struct Record {
    StringHash hash;
    int length;
    const void* state;
  };

  static size_t state_size(size_t value_count) {
    return sizeof(Record) + value_count * sizeof(double);
  }

  explicit HypothesisBatch(size_t value_count) : value_count_(value_count) {}

  // `offset` is where the feature's Record lies in the sentence's feature states.
  void add(const Sentence& sentence, Hypothesis& hypothesis, size_t offset);
  // Stores what the feature gave for a hypothesis: the change in its totals goes to `values`, and
  // its signature extends `signature`. Returns the state, which the caller must keep alive.
  State store(size_t index, float* values, Key& signature);

 private:
  struct Entry {
    const Sentence* sentence;
    Hypothesis* hypothesis;
    size_t offset;
    Key signature;
    State state{};

    Record& record(const Hypothesis& of) const {
      return *reinterpret_cast<Record*>(of.feature_states + offset);
    }
    double* stored_totals(const Hypothesis& of) const {
      return reinterpret_cast<double*>(&record(of) + 1);
    }
  };

  const size_t value_count_;
  std::vector<Entry> entries_;
  std::vector<double> totals_;
};

// Serves one batch of sentences on one thread, and outlives the states that it makes. What it gives
// a hypothesis must not depend on what else is in the batch.
class HypothesisFunction {
 public:
  virtual ~HypothesisFunction() = default;
  virtual void score(HypothesisBatch& batch) = 0;
  // Gives the totals of whole translations, with the end of the sentence.
  virtual void finish(HypothesisBatch& batch) = 0;
};

class HypothesisFeature : public Feature {
 public:
  virtual bool is_costly() const = 0;
  virtual std::unique_ptr<HypothesisFunction> prepare_batch() const = 0;

  std::unique_ptr<FeatureFunction> prepare(const Sentence&) const final {
    return std::make_unique<FeatureFunction>();
  }
};

}  // namespace detg

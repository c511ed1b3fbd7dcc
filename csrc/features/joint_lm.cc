#include "features/joint_lm.h"

namespace detg {
namespace {

struct Ends {
  struct Word {
    int32_t number, affiliation;
  };

  int32_t size = 0;  // the number of words in `first`
  Word first[kHistory]{};
  float estimates[kHistory]{};  // the scores that those words have had so far
  History last{};               // filled up with the model's mark for a missing word
  int32_t last_affiliation = 0;

  Key signature() const {
    Key key = extend(sequence_key(last), last_affiliation);
    for (int k = 0; k < size; ++k)
      key = extend(key, uint64_t(first[k].number) << 32 | first[k].affiliation);
    return key;
  }
};

class JointLmFunction : public FeatureFunction {
 public:
  JointLmFunction(const JointNetwork& network, const JointSource& source)
      : network_(network), lookup_(network, source) {}

  size_t state_size() const override { return sizeof(Ends); }
  bool is_costly() const override { return network_.has_encoder(); }

  // Otherwise a rule with words would be tried ahead of one with slots, whose words have paid.
  void estimate_rule(const Rule& rule, float* values) override {
    constexpr float kTypicalWordScore = -2;
    *values = kTypicalWordScore * rule.word_count();
  }

  void combine(const Batch& batch) override {
    Ends blank;
    blank.last.fill(network_.missing());
    ends_.assign(batch.size(), blank);
    for (size_t index = 0; index < batch.size(); ++index) {
      if (batch.rule(index).is_start) ends_[index] = sentence_start();
      const Span<const Symbol> target = batch.rule(index).target;
      for (const Symbol* symbol = target.begin(); symbol != target.end(); ++symbol) {
        if (symbol->is_slot()) {
          append(batch, index, batch.tail_state<Ends>(index, symbol->tail()));
        } else {
          append_word(batch, index,
                      {network_.number_of(symbol->word), affiliation(batch, index, symbol)});
        }
      }
    }
    run_queries();
    for (size_t index = 0; index < batch.size(); ++index) batch.set_state(index, ends_[index]);
  }

  void finish(const Batch& batch) override {
    ends_.assign(batch.size(), sentence_start());
    for (size_t index = 0; index < batch.size(); ++index) {
      if (batch.has_start(index)) ends_[index].size = 0;  // so that the tail is taken as it is
      append(batch, index, batch.tail_state<Ends>(index, 0));
      append_word(batch, index, {JointNetwork::kBoundary, ends_[index].last_affiliation});
    }
    run_queries();
  }

 private:
  // Where a query's score goes.
  struct Destination {
    float *value, *estimate;
  };

  static Ends sentence_start() {
    Ends ends;
    ends.size = kHistory;
    ends.last.fill(JointNetwork::kBoundary);
    return ends;
  }

  int32_t affiliation(const Batch& batch, size_t index, const Symbol* symbol) const {
    if (!network_.uses_affiliations()) return 0;  // so that more hypotheses recombine
    if (symbol->tie == Symbol::kPreviousSlot) return ends_[index].last_affiliation;
    if (symbol->tie != Symbol::kNextSlot) return symbol->affiliation.number();
    while (!symbol->is_slot()) ++symbol;
    return batch.tail_state<Ends>(index, symbol->tail()).first[0].affiliation;
  }

  void append_word(const Batch& batch, size_t index, Ends::Word word) {
    Ends& ends = ends_[index];
    const bool is_open = ends.size < kHistory;
    queries_.push_back({ends.last, word.number, word.affiliation, ends.last_affiliation});
    destinations_.push_back({batch.values(index), is_open ? &ends.estimates[ends.size] : nullptr});
    if (is_open) ends.first[ends.size++] = word;
    std::rotate(ends.last.begin(), ends.last.begin() + 1, ends.last.end());
    ends.last.back() = word.number;
    ends.last_affiliation = word.affiliation;
  }

  void append(const Batch& batch, size_t index, const Ends& next) {
    Ends& ends = ends_[index];
    if (!ends.size) {
      ends = next;
      return;
    }
    for (int k = 0; k < next.size; ++k) {
      *batch.values(index) -= next.estimates[k];
      append_word(batch, index, next.first[k]);
    }
    if (next.size == kHistory) {
      ends.last = next.last;
      ends.last_affiliation = next.last_affiliation;
    }
  }

  void run_queries() {
    lookup_.score(queries_, scores_);
    for (size_t query = 0; query < queries_.size(); ++query) {
      *destinations_[query].value += scores_[query];
      if (destinations_[query].estimate) *destinations_[query].estimate = scores_[query];
    }
    queries_.clear();
    destinations_.clear();
  }

  const JointNetwork& network_;
  JointNetwork::Lookup lookup_;
  std::vector<Ends> ends_;  // of the batch
  std::vector<JointNetwork::Query> queries_;
  std::vector<Destination> destinations_;
  std::vector<float> scores_;
};

}  // namespace

std::unique_ptr<FeatureFunction> JointLm::prepare(const Sentence& sentence) const {
  return std::make_unique<JointLmFunction>(*network_, sentence.annotation<JointSource>(*this));
}

}  // namespace detg

// The n-best lists of all tuning rounds, merged. A candidate has feature values, and a metric's
// sufficient statistics, which add up over sentences.
#pragma once

#include <functional>

#include "base/array.h"
#include "tuning/ngrams.h"

namespace detg {

inline size_t highest(const std::vector<double>& scores) {
  return std::max_element(scores.begin(), scores.end()) - scores.begin();
}

inline void add_to(std::vector<double>& totals, Span<const float> statistics, double sign = 1) {
  for (size_t k = 0; k < totals.size(); ++k) totals[k] += sign * statistics[k];
}

class Pool {
 public:
  // Gives a score for each row of summed statistics. It is Python code, so calls should be few.
  using Metric = std::function<Array<double>(Array2D<double>)>;

  Pool(size_t sentence_count, size_t value_count, size_t statistic_count, Metric metric);

  // The indexes of the candidates that no earlier call has had. The same words with other values
  // are another candidate.
  std::vector<size_t> mark_seen(size_t sentence, const std::vector<Words>& translations,
                                const Array2D<double>& values);
  void add(size_t sentence, const Array2D<double>& values, const Array2D<float>& statistics);

  size_t sentence_count() const { return lists_.size(); }
  size_t value_count() const { return value_count_; }
  size_t statistic_count() const { return statistic_count_; }
  size_t candidate_count(size_t sentence) const { return lists_[sentence].size; }

  Span<const float> values(size_t sentence, size_t candidate) const {
    return {lists_[sentence].values.data() + candidate * value_count_, value_count_};
  }
  Span<const float> statistics(size_t sentence, size_t candidate) const {
    return {lists_[sentence].statistics.data() + candidate * statistic_count_, statistic_count_};
  }

  // These have a column for each candidate, since BLAS multiplies long rows twice as fast as short
  // ones. The offsets say where each sentence's columns start and end.
  Array2D<double> all_values() const { return joined(&List::values, value_count_); }
  Array2D<double> all_statistics() const { return joined(&List::statistics, statistic_count_); }
  Array<int64_t> offsets() const;

  // The model's score of each candidate of a sentence.
  std::vector<double> model_scores(size_t sentence, const std::vector<double>& weights) const;
  // The metric's score of each row of `totals`.
  Array<double> metric_scores(std::vector<double> totals) const;
  // The metric's score of the candidates that these weights put first.
  double score_with(const std::vector<double>& weights) const;

 private:
  struct List {
    size_t size = 0;
    std::vector<float> values, statistics;
    KeyMap<bool> seen;
  };

  Array2D<double> joined(std::vector<float> List::* part, size_t rows) const;

  size_t value_count_, statistic_count_;
  Metric metric_;
  std::vector<List> lists_;
};

}  // namespace detg

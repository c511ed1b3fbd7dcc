#include "tuning/pool.h"

#include <cmath>
#include <numeric>

namespace detg {

Pool::Pool(size_t sentence_count, size_t value_count, size_t statistic_count, Metric metric)
    : value_count_(value_count),
      statistic_count_(statistic_count),
      metric_(std::move(metric)),
      lists_(sentence_count) {
  if (!statistic_count) throw std::invalid_argument("a metric needs at least one statistic");
}

std::vector<size_t> Pool::mark_seen(size_t sentence, const std::vector<Words>& translations,
                                    const Array2D<double>& values) {
  KeyMap<bool>& seen = lists_.at(sentence).seen;
  std::vector<size_t> unseen;
  for (size_t index = 0; index < translations.size(); ++index) {
    Key key = kEmptySequence;
    for (const std::string& word : translations[index]) key = extend(key, symbol(word));
    // Values are rounded, because the last bits of a sum depend on the order of its terms.
    for (const double value : values.at(index)) key = extend(key, std::llround(value * 1000));
    if (!std::exchange(seen[key], true)) unseen.push_back(index);
  }
  return unseen;
}

void Pool::add(size_t sentence, const Array2D<double>& values, const Array2D<float>& statistics) {
  if (values.columns() != value_count_) throw std::invalid_argument("wrong number of values");
  if (statistics.columns() != statistic_count_ || statistics.rows() != values.rows()) {
    throw std::invalid_argument("wrong number of statistics");
  }
  List& list = lists_.at(sentence);
  list.size += values.rows();
  list.values.insert(list.values.end(), values.flat().begin(), values.flat().end());
  list.statistics.insert(list.statistics.end(), statistics.flat().begin(), statistics.flat().end());
}

Array<int64_t> Pool::offsets() const {
  std::vector<int64_t> offsets{0};
  for (const List& list : lists_) offsets.push_back(offsets.back() + list.size);
  return offsets;
}

std::vector<double> Pool::model_scores(size_t sentence, const std::vector<double>& weights) const {
  if (weights.size() != value_count_) throw std::invalid_argument("wrong number of weights");
  std::vector<double> scores(candidate_count(sentence));
  if (scores.empty()) throw std::invalid_argument("a sentence has no candidate");
  for (size_t index = 0; index < scores.size(); ++index) {
    const float* row = values(sentence, index).begin();
    scores[index] = std::inner_product(weights.begin(), weights.end(), row, 0.0);
  }
  return scores;
}

Array<double> Pool::metric_scores(std::vector<double> totals) const {
  const size_t rows = totals.size() / statistic_count_;
  Array<double> scores = metric_({std::move(totals), rows, statistic_count_});
  if (scores.size() != rows) throw std::invalid_argument("wrong number of scores");
  return scores;
}

double Pool::score_with(const std::vector<double>& weights) const {
  std::vector<double> totals(statistic_count_);
  for (size_t sentence = 0; sentence < lists_.size(); ++sentence) {
    add_to(totals, statistics(sentence, highest(model_scores(sentence, weights))));
  }
  return metric_scores(std::move(totals))[0];
}

Array2D<double> Pool::joined(std::vector<float> List::* part, size_t rows) const {
  const size_t columns = offsets()[lists_.size()];
  std::vector<double> all(rows * columns);
  size_t start = 0;
  for (const List& list : lists_) {
    for (size_t row = 0; row < rows; ++row) {
      for (size_t k = 0; k < list.size; ++k) {
        all[row * columns + start + k] = (list.*part)[k * rows + row];
      }
    }
    start += list.size;
  }
  return {std::move(all), rows, columns};
}

}  // namespace detg

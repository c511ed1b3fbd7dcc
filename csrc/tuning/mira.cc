#include "tuning/mira.h"

#include <limits>
#include <numeric>

namespace detg {
namespace {

constexpr double kDecay = 0.999;

// The statistics of recent best translations. A candidate is scored together with them, because
// a metric for whole sets says little about one sentence.
class Background {
 public:
  Background(const Pool& pool, const std::vector<double>& lengths)
      : pool_(pool), lengths_(lengths), totals_(pool.statistic_count(), 1) {}

  // Scores are scaled by the number of words, so that their differences do not shrink as the
  // background grows.
  std::vector<double> gains(size_t sentence) const {
    const size_t count = pool_.candidate_count(sentence), width = totals_.size();
    std::vector<double> rows(count * width);
    for (size_t index = 0; index < count; ++index) {
      const Span<const float> statistics = pool_.statistics(sentence, index);
      for (size_t k = 0; k < width; ++k) rows[index * width + k] = totals_[k] + statistics[k];
    }
    const Array<double> scores = pool_.metric_scores(std::move(rows));
    std::vector<double> gains(scores.begin(), scores.end());
    for (double& gain : gains) gain *= (length_ + lengths_[sentence]) / 100;
    return gains;
  }

  void add(size_t sentence, size_t candidate) {
    for (double& total : totals_) total *= kDecay;
    add_to(totals_, pool_.statistics(sentence, candidate));
    length_ = kDecay * length_ + lengths_[sentence];
  }

 private:
  const Pool& pool_;
  const std::vector<double>& lengths_;
  std::vector<double> totals_;
  double length_ = 1;
};

void update(const Pool& pool, size_t sentence, double max_step, Background& background,
            std::vector<double>& weights) {
  const std::vector<double> scores = pool.model_scores(sentence, weights);
  const std::vector<double> gains = background.gains(sentence);
  std::vector<double> hopes = scores, fears = scores;
  for (size_t index = 0; index < scores.size(); ++index) {
    hopes[index] += gains[index];
    fears[index] -= gains[index];
  }
  const size_t hope = highest(hopes), fear = highest(fears);
  const double loss = (gains[hope] - gains[fear]) - (scores[hope] - scores[fear]);
  std::vector<double> gap(weights.size());
  add_to(gap, pool.values(sentence, hope));
  add_to(gap, pool.values(sentence, fear), -1);
  const double squares = std::inner_product(gap.begin(), gap.end(), gap.begin(), 0.0);
  if (loss > 0 && squares > 0) {
    const double step = std::min(max_step, loss / squares);
    for (size_t k = 0; k < gap.size(); ++k) weights[k] += step * gap[k];
  }
  background.add(sentence, highest(scores));
}

}  // namespace

std::vector<double> mira(const Pool& pool, const std::vector<double>& lengths,
                         std::vector<double> weights, double max_step, int passes, uint64_t seed) {
  if (lengths.size() != pool.sentence_count())
    throw std::invalid_argument("wrong number of lengths");
  std::vector<size_t> order(pool.sentence_count());
  std::iota(order.begin(), order.end(), 0);
  Background background(pool, lengths);
  std::vector<double> sums(weights.size()), best = weights;
  double best_score = -std::numeric_limits<double>::infinity();
  for (int pass = 0; pass < passes; ++pass) {
    for (size_t left = order.size(); left > 0; --left) {
      std::swap(order[left - 1], order[key_of(seed, pass, left) % left]);
      update(pool, order[left - 1], max_step, background, weights);
      for (size_t k = 0; k < sums.size(); ++k) sums[k] += weights[k];
    }
    const double score = pool.score_with(sums);
    if (score <= best_score) continue;
    best = sums;
    best_score = score;
    for (double& weight : best) weight /= (pass + 1.0) * order.size();
  }
  return best;
}

}  // namespace detg

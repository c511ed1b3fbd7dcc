#include "tuning/mira.h"

#include <numeric>

namespace detg {
namespace {

constexpr int kOrder = BleuStats::kOrder;
constexpr double kDecay = 0.999;

// Recent best translations. A sentence's BLEU is judged by what it would add to theirs.
class Background {
 public:
  Background() {
    matches_.fill(1);
    totals_.fill(1);
  }

  // In words, so that it does not shrink as the background grows.
  double gain(const BleuStats& stats) const {
    double product = 1;
    for (int n = 0; n < kOrder; ++n) {
      product *= (matches_[n] + stats.matches[n]) / (totals_[n] + stats.totals[n]);
    }
    const double length = reference_length_ + stats.reference_length;
    const double brevity = std::min(0.0, 1 - length / (totals_[0] + stats.totals[0]));
    return length * std::sqrt(std::sqrt(product)) * (brevity ? std::exp(brevity) : 1);
  }

  void add(const BleuStats& stats) {
    for (int n = 0; n < kOrder; ++n) {
      matches_[n] = kDecay * matches_[n] + stats.matches[n];
      totals_[n] = kDecay * totals_[n] + stats.totals[n];
    }
    reference_length_ = kDecay * reference_length_ + stats.reference_length;
  }

 private:
  std::array<double, kOrder> matches_, totals_;
  double reference_length_ = 1;
};

void update(const Pool::List& list, double max_step, Background& background,
            std::vector<double>& weights) {
  const std::vector<double> scores = list.scores(weights);
  std::vector<double> hopes = scores, fears = scores;
  for (size_t index = 0; index < scores.size(); ++index) {
    const double gain = background.gain(list.stats[index]);
    hopes[index] += gain;
    fears[index] -= gain;
  }
  const size_t hope = highest(hopes), fear = highest(fears), size = weights.size();
  const double loss =
      (hopes[hope] - scores[hope]) + (fears[fear] - scores[fear]) - (scores[hope] - scores[fear]);
  std::vector<double> gap(size);
  for (size_t k = 0; k < size; ++k)
    gap[k] = list.values[hope * size + k] - list.values[fear * size + k];
  const double squares = std::inner_product(gap.begin(), gap.end(), gap.begin(), 0.0);
  if (loss > 0 && squares > 0) {
    for (size_t k = 0; k < size; ++k) weights[k] += std::min(max_step, loss / squares) * gap[k];
  }
  background.add(list.stats[highest(scores)]);
}

}  // namespace

LineSearch::Point mira(const Pool& pool, std::vector<double> weights, double max_step, int passes,
                       uint64_t seed) {
  if (weights.size() != pool.value_count()) throw std::invalid_argument("wrong number of weights");
  std::vector<const Pool::List*> lists;
  for (const Pool::List& list : pool.lists()) {
    if (!list.stats.empty()) lists.push_back(&list);
  }
  Background background;
  std::vector<double> sums(weights.size());
  LineSearch::Point best{weights, -1};
  for (int pass = 0; pass < passes; ++pass) {
    for (size_t left = lists.size(); left > 0; --left) {
      std::swap(lists[left - 1], lists[key_of(seed, pass, left) % left]);
      update(*lists[left - 1], max_step, background, weights);
      for (size_t k = 0; k < sums.size(); ++k) sums[k] += weights[k];
    }
    const double bleu = pool.bleu_with(sums);
    if (bleu <= best.bleu) continue;
    best = {sums, bleu};
    for (double& weight : best.weights) weight /= (pass + 1.0) * lists.size();
  }
  return best;
}

}  // namespace detg

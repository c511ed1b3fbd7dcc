#include "tuning/line_search.h"

#include <limits>
#include <numeric>

namespace detg {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMinGain = 1e-3;   // in BLEU points
constexpr double kMinWidth = 1e-6;  // a narrower interval is an artefact of rounding
constexpr double kMinSlope = 1e-4;  // and so is a smaller difference between two slopes
constexpr double kMargin = 0.05;    // how far to go into an interval that has no end

struct Corner {
  double step;
  const BleuStats *from, *to;
};

double inside(double low, double high) {
  if (low == -kInfinity) return high == kInfinity ? 0 : high - kMargin;
  return high == kInfinity ? low + kMargin : (low + high) / 2;
}

}  // namespace

LineSearch::LineSearch(const Pool& pool, std::vector<Vector> directions)
    : pool_(pool), directions_(std::move(directions)), starts_{0} {
  for (const Pool::List& list : pool.lists()) {
    if (list.stats.empty()) throw std::invalid_argument("a sentence has no candidate");
    starts_.push_back(starts_.back() + list.stats.size());
  }
  for (const Vector& direction : directions_) {
    std::vector<Line>& lines = lines_.emplace_back();
    lines.reserve(starts_.back());
    for (const double slope : scores(direction)) {
      lines.push_back({static_cast<float>(slope), static_cast<uint32_t>(lines.size())});
    }
    for (size_t sentence = 0; sentence + 1 < starts_.size(); ++sentence) {
      std::stable_sort(lines.begin() + starts_[sentence], lines.begin() + starts_[sentence + 1],
                       [](const Line& a, const Line& b) { return a.slope < b.slope; });
    }
  }
}

LineSearch::Point LineSearch::along(Vector weights, size_t direction) const {
  Vector current = scores(weights);
  const Move best = best_move(current, direction);
  move(weights, current, direction, best.step);
  return {std::move(weights), best.bleu};
}

LineSearch::Point LineSearch::climb(Vector weights) const {
  Vector current = scores(weights);
  double reached = bleu(current);
  for (size_t direction = 0, fruitless = 0; fruitless < directions_.size(); ++fruitless) {
    const Move best = best_move(current, direction);
    if (best.bleu > reached + kMinGain) {
      move(weights, current, direction, best.step);
      reached = best.bleu;
      fruitless = 0;
    }
    direction = (direction + 1) % directions_.size();
  }
  return {weights, bleu(scores(weights))};
}

LineSearch::Vector LineSearch::scores(const Vector& weights) const {
  if (weights.size() != pool_.value_count()) throw std::invalid_argument("wrong number of weights");
  Vector all;
  all.reserve(starts_.back());
  for (const Pool::List& list : pool_.lists()) {
    for (auto row = list.values.begin(); row != list.values.end(); row += weights.size()) {
      all.push_back(std::inner_product(weights.begin(), weights.end(), row, 0.0));
    }
  }
  return all;
}

double LineSearch::bleu(const Vector& scores) const {
  BleuStats total;
  for (size_t sentence = 0; sentence + 1 < starts_.size(); ++sentence) {
    const auto first = scores.begin() + starts_[sentence];
    const auto winner = std::max_element(first, scores.begin() + starts_[sentence + 1]);
    total.add(pool_.lists()[sentence].stats[winner - first]);
  }
  return total.bleu();
}

LineSearch::Move LineSearch::best_move(const Vector& scores, size_t direction) const {
  struct Segment {
    double start, slope, score;
    uint32_t candidate;
  };
  const std::vector<Line>& lines = lines_.at(direction);
  std::vector<Segment> envelope;
  std::vector<Corner> corners;
  BleuStats total;
  for (size_t sentence = 0; sentence + 1 < starts_.size(); ++sentence) {
    envelope.clear();
    for (size_t index = starts_[sentence]; index < starts_[sentence + 1]; ++index) {
      const Line line = lines[index];
      const double score = scores[line.candidate];
      if (!envelope.empty() && line.slope - envelope.back().slope < kMinSlope) {
        if (score <= envelope.back().score) continue;
        envelope.pop_back();
      }
      double start = -kInfinity;
      for (; !envelope.empty(); envelope.pop_back()) {
        start = (envelope.back().score - score) / (line.slope - envelope.back().slope);
        if (start > envelope.back().start) break;
      }
      envelope.push_back({start, line.slope, score, line.candidate});
    }
    const auto stats = [&](const Segment& segment) {
      return &pool_.lists()[sentence].stats[segment.candidate - starts_[sentence]];
    };
    total.add(*stats(envelope[0]));
    for (size_t k = 1; k < envelope.size(); ++k) {
      corners.push_back({envelope[k].start, stats(envelope[k - 1]), stats(envelope[k])});
    }
  }
  std::stable_sort(corners.begin(), corners.end(),
                   [](const Corner& a, const Corner& b) { return a.step < b.step; });

  Move best{0, -1};
  double low = -kInfinity;
  for (size_t index = 0;; ++index) {
    const double high = index < corners.size() ? corners[index].step : kInfinity;
    const Move here{inside(low, high), total.bleu()};
    const bool better = here.bleu > best.bleu ||
                        (here.bleu == best.bleu && std::abs(here.step) < std::abs(best.step));
    if (better && high - low > kMinWidth) best = here;
    if (index == corners.size()) return best;
    total.add(*corners[index].from, -1);
    total.add(*corners[index].to);
    low = high;
  }
}

void LineSearch::move(Vector& weights, Vector& scores, size_t direction, double step) const {
  for (size_t k = 0; k < weights.size(); ++k) weights[k] += step * directions_[direction][k];
  for (const Line line : lines_[direction]) scores[line.candidate] += step * line.slope;
}

}  // namespace detg

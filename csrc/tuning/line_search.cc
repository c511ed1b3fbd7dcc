#include "tuning/line_search.h"

#include <cmath>
#include <limits>

namespace detg {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kMinGain = 1e-3;   // in the metric's points
constexpr double kMinWidth = 1e-6;  // a narrower interval is an artefact of rounding
constexpr double kMinSlope = 1e-4;  // slopes that differ by less count as equal
constexpr double kMargin = 0.05;    // how far to go into an interval that has no end

struct Corner {
  double step;
  uint32_t sentence, from, to;  // at this step, one candidate overtakes another
};

double inside(double low, double high) {
  if (low == -kInfinity) return high == kInfinity ? 0 : high - kMargin;
  return high == kInfinity ? low + kMargin : (low + high) / 2;
}

}  // namespace

LineSearch::LineSearch(const Pool& pool, std::vector<Vector> directions)
    : pool_(pool), directions_(std::move(directions)), starts_{0} {
  for (size_t sentence = 0; sentence < pool.sentence_count(); ++sentence) {
    starts_.push_back(starts_.back() + pool.candidate_count(sentence));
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
  return {std::move(weights), best.score};
}

LineSearch::Point LineSearch::climb(Vector weights) const {
  Vector current = scores(weights);
  double reached = pool_.score_with(weights);
  for (size_t direction = 0, fruitless = 0; fruitless < directions_.size(); ++fruitless) {
    const Move best = best_move(current, direction);
    if (best.score > reached + kMinGain) {
      move(weights, current, direction, best.step);
      reached = best.score;
      fruitless = 0;
    }
    direction = (direction + 1) % directions_.size();
  }
  return {weights, pool_.score_with(weights)};
}

LineSearch::Vector LineSearch::scores(const Vector& weights) const {
  Vector all;
  all.reserve(starts_.back());
  for (size_t sentence = 0; sentence < pool_.sentence_count(); ++sentence) {
    const Vector scores = pool_.model_scores(sentence, weights);
    all.insert(all.end(), scores.begin(), scores.end());
  }
  return all;
}

LineSearch::Move LineSearch::best_move(const Vector& scores, size_t direction) const {
  struct Segment {
    double start, slope, score;
    uint32_t candidate;
  };
  const std::vector<Line>& lines = lines_.at(direction);
  std::vector<Segment> envelope;
  std::vector<Corner> corners;
  Vector totals(pool_.statistic_count());
  for (uint32_t sentence = 0; sentence + 1 < starts_.size(); ++sentence) {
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
    const auto winner = [&](size_t k) -> uint32_t {
      return envelope[k].candidate - starts_[sentence];
    };
    add_to(totals, pool_.statistics(sentence, winner(0)));
    for (size_t k = 1; k < envelope.size(); ++k) {
      corners.push_back({envelope[k].start, sentence, winner(k - 1), winner(k)});
    }
  }
  std::stable_sort(corners.begin(), corners.end(),
                   [](const Corner& a, const Corner& b) { return a.step < b.step; });

  // The metric scores all intervals between corners in one call.
  Vector steps, rows;
  rows.reserve((corners.size() + 1) * totals.size());
  double low = -kInfinity;
  const auto end_interval = [&](double high) {
    if (high - low > kMinWidth) {
      steps.push_back(inside(low, high));
      rows.insert(rows.end(), totals.begin(), totals.end());
    }
    low = high;
  };
  for (const Corner& corner : corners) {
    end_interval(corner.step);
    add_to(totals, pool_.statistics(corner.sentence, corner.from), -1);
    add_to(totals, pool_.statistics(corner.sentence, corner.to));
  }
  end_interval(kInfinity);

  const Array<double> reached = pool_.metric_scores(std::move(rows));
  Move best{0, -kInfinity};
  for (size_t index = 0; index < steps.size(); ++index) {
    const Move here{steps[index], reached[index]};
    const bool is_nearer = std::abs(here.step) < std::abs(best.step);
    if (here.score > best.score || (here.score == best.score && is_nearer)) best = here;
  }
  return best;
}

void LineSearch::move(Vector& weights, Vector& scores, size_t direction, double step) const {
  for (size_t k = 0; k < weights.size(); ++k) weights[k] += step * directions_[direction][k];
  for (const Line line : lines_[direction]) scores[line.candidate] += step * line.slope;
}

}  // namespace detg

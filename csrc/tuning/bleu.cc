#include "tuning/bleu.h"

#include <cmath>

namespace detg {
namespace {

constexpr int kOrder = 4;
constexpr size_t kColumns = 2 * kOrder + 1;

int closest_length(const std::vector<Words>& references, int wanted) {
  const auto distance = [&](const Words& words) {
    return std::pair(std::abs(length(words) - wanted), length(words));
  };
  const auto is_closer = [&](const Words& a, const Words& b) { return distance(a) < distance(b); };
  return length(*std::min_element(references.begin(), references.end(), is_closer));
}

double brevity_penalty(double length, double reference_length, double rounding) {
  const double shortfall = reference_length / length - 1;
  double exponent = std::max(0.0, shortfall);
  if (rounding > 0) exponent += rounding * std::log1p(std::exp(-std::abs(shortfall) / rounding));
  return exponent > 0 ? std::exp(-exponent) : 1;
}

double bleu_of_row(const double* row, double rounding) {
  const double *matches = row, *ngrams = row + kOrder;
  if (!matches[0] || !ngrams[kOrder - 1]) return 0;
  double matched = 1, written = 1, smoothed = 1;
  for (int n = 0; n < kOrder; ++n) {
    matched *= matches[n] ? matches[n] : smoothed /= 2;
    written *= ngrams[n];
  }
  static_assert(kOrder == 4, "two square roots take the geometric mean");
  const double precision = std::sqrt(std::sqrt(matched / written));
  return 100 * precision * brevity_penalty(ngrams[0], row[kColumns - 1], rounding);
}

}  // namespace

Array2D<float> bleu_statistics(const std::vector<Words>& translations,
                               const std::vector<Words>& references) {
  if (references.empty()) throw std::invalid_argument("a sentence has no reference");
  ReferenceCounts<kOrder> ngrams;
  for (const Words& reference : references) ngrams.add(reference);
  std::vector<float> rows;
  for (const Words& words : translations) {
    for (const int matches : ngrams.matches(words)) rows.push_back(matches);
    for (int n = 0; n < kOrder; ++n) rows.push_back(ngram_count(length(words), n));
    rows.push_back(closest_length(references, length(words)));
  }
  return {std::move(rows), translations.size(), kColumns};
}

Array<double> bleu(const Array2D<double>& totals, double rounding) {
  if (totals.columns() != kColumns) throw std::invalid_argument("these are not BLEU's statistics");
  std::vector<double> scores(totals.rows());
  for (size_t row = 0; row < scores.size(); ++row) {
    scores[row] = bleu_of_row(totals[row].begin(), rounding);
  }
  return scores;
}

}  // namespace detg

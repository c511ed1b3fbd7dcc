#include "tuning/bleu.h"

#include <cmath>

namespace detg {
namespace {

// Calls visit(order - 1, key, how often it has occurred so far) for each n-gram.
template <typename Visit>
void for_each_ngram(const std::vector<WordId>& words, Visit visit) {
  KeyMap<int32_t> seen(BleuStats::kOrder * words.size());
  for (int start = 0; start < length(words); ++start) {
    Key key = kEmptySequence;
    for (int n = 0; n < BleuStats::kOrder && start + n < length(words); ++n) {
      key = extend(key, words[start + n]);
      visit(n, key, ++seen[key]);
    }
  }
}

}  // namespace

void BleuStats::add(const BleuStats& other, int sign) {
  for (int n = 0; n < kOrder; ++n) {
    matches[n] += sign * other.matches[n];
    totals[n] += sign * other.totals[n];
  }
  reference_length += sign * other.reference_length;
}

double BleuStats::bleu() const {
  if (!matches[0] || !totals[kOrder - 1]) return 0;
  double product = 1, smoothed = 1;
  for (int n = 0; n < kOrder; ++n) product *= (matches[n] ? matches[n] : smoothed /= 2) / totals[n];
  const double brevity = std::min(0.0, 1 - static_cast<double>(reference_length) / totals[0]);
  return 100 * std::exp(brevity + std::log(product) / kOrder);
}

References::References(const std::vector<std::vector<WordId>>& references) {
  if (references.empty()) throw std::invalid_argument("a sentence has no reference");
  for (const std::vector<WordId>& reference : references) {
    lengths_.push_back(length(reference));
    for_each_ngram(reference, [&](int, Key key, int32_t count) {
      int32_t& most = most_often_[key];
      most = std::max(most, count);
    });
  }
}

BleuStats References::compare(const std::vector<WordId>& words) const {
  BleuStats stats;
  for_each_ngram(words, [&](int n, Key key, int32_t count) {
    const int32_t* most = most_often_.find(key);
    stats.matches[n] += most && count <= *most;
    ++stats.totals[n];
  });
  stats.reference_length = *std::min_element(lengths_.begin(), lengths_.end(), [&](int a, int b) {
    return std::pair(std::abs(a - length(words)), a) < std::pair(std::abs(b - length(words)), b);
  });
  return stats;
}

std::vector<double> sentence_bleus(const std::vector<std::vector<WordId>>& translations,
                                   const std::vector<WordId>& reference) {
  const References references({reference});
  std::vector<double> scores;
  for (const std::vector<WordId>& words : translations) {
    BleuStats stats{{1, 1, 1, 1}, {1, 1, 1, 1}, 1};
    stats.add(references.compare(words));
    scores.push_back(stats.bleu());
  }
  return scores;
}

}  // namespace detg

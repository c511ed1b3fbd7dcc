// Chooses among labels by hashed features, as an averaged perceptron (Collins 2002). A feature's
// weights for all labels lie side by side, so each costs one cache miss.
#pragma once

#include <array>
#include <cmath>

#include "base/array.h"
#include "base/hash.h"
#include "base/quantise.h"

namespace detg {

constexpr int kMaxLabels = 256;

// The features of one decision. Stored models depend on the order in which they are added.
class FeatureKeys {
 public:
  explicit FeatureKeys(int task) : seed_(key_of(task)) {}

  template <typename... Ids>
  void add(Ids... ids) {
    Key key = seed_ + count_;
    ((key = (key ^ key >> 29 ^ static_cast<uint32_t>(ids)) * 0x9e3779b97f4a7c15ULL), ...);
    keys_.at(count_++) = extend(key, 0);
  }
  const Key* begin() const { return keys_.data(); }
  const Key* end() const { return keys_.data() + count_; }

 private:
  const Key seed_;
  std::array<Key, 48> keys_;
  size_t count_ = 0;
};

using LabelScores = std::array<int32_t, kMaxLabels>;

// `row(start)` gives the weights from that index on.
template <typename Row>
void score_labels(const FeatureKeys& features, int labels, size_t size, const Row& row,
                  LabelScores& scores) {
  std::fill_n(scores.begin(), labels, 0);
  for (const Key key : features) {
    const auto* weights = row(first_slot(key, size - kMaxLabels));
    for (int label = 0; label < labels; ++label) scores[label] += weights[label];
  }
}

class Perceptron {
 public:
  explicit Perceptron(LazyArray<int8_t> weights) : weights_(std::move(weights)) {
    if (weights_.size() <= kMaxLabels) throw std::invalid_argument("'weights' is too short");
  }

  void score(const FeatureKeys& features, int labels, LabelScores& scores) const {
    for (const Key key : features) weights_.prefetch(first_slot(key, weights_.size() - kMaxLabels));
    const auto row = [&](size_t start) { return weights_.slice(start, start + labels).begin(); };
    score_labels(features, labels, weights_.size(), row, scores);
  }

 private:
  const LazyArray<int8_t> weights_;
};

class PerceptronLearner {
 public:
  explicit PerceptronLearner(size_t size) : weights_(size + kMaxLabels), lags_(weights_.size()) {}

  void score(const FeatureKeys& features, int labels, LabelScores& scores) {
    ++time_;
    for (const Key key : features) __builtin_prefetch(&weights_[start_of(key)]);
    const auto row = [&](size_t start) { return &weights_[start]; };
    score_labels(features, labels, weights_.size(), row, scores);
  }

  void correct(const FeatureKeys& features, int right, int wrong) {
    for (const Key key : features) {
      change(start_of(key) + right, 1);
      change(start_of(key) + wrong, -1);
    }
  }

  // Only the weights' ratios matter, so they are scaled to fill a byte.
  std::vector<int8_t> averaged() const {
    return quantise(weights_.size(), [&](size_t k) { return weights_[k] - lags_[k] / time_; })
        .first;
  }

 private:
  size_t start_of(Key key) const { return first_slot(key, weights_.size() - kMaxLabels); }

  void change(size_t index, int step) {
    if (std::abs(weights_[index] + step) > INT8_MAX) return;
    weights_[index] += step;
    lags_[index] += step * static_cast<float>(time_);
  }

  std::vector<int8_t> weights_;
  std::vector<float> lags_;  // each change, times when it was made
  uint64_t time_ = 1;
};

}  // namespace detg

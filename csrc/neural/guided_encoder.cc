#include "neural/guided_encoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace detg {

GuidedEncoder::GuidedEncoder(const EncoderWeights& weights,
                             const Array2D<float>& history_embeddings, size_t hidden_size,
                             Activation activation, const Kernels& kernels)
    : weights_(weights),
      signal_(history_embeddings, weights.signal, kernels),
      activation_(activation),
      kernels_(kernels) {
  const size_t size = signal_.width();
  weights.first.require_shape(size + 1, size, "first");
  if (weights.deep_signal) weights.deep_signal->require_shape(size + 1, size, "deep_signal");
  weights.second.require_shape(3 * size + 1, size, "second");
  weights.global_gate.require_shape(1, size, "global_gate");
  weights.last.require_shape(size + 1, hidden_size, "last");
  if (weights.global_pooling < 0) throw std::invalid_argument("global_pooling is negative");
}

GuidedEncoder::Run::Run(const GuidedEncoder& encoder, const SourceWindows& source)
    : signal_(encoder.signal_),
      weights_(encoder.weights_),
      kernels_(encoder.kernels_),
      tanh_(encoder.activation_ == Activation::kTanh),
      size_(signal_.width()),
      source_(source),
      halves_(2 * size_),
      pairs_(source.gates.size() * size_),
      segments_(source.log_copies.size() * size_),
      scratch_(source.log_copies.size()) {
  source.sums.require_shape(2 * source.gates.size(), size_, "sums");
  if (source.gates.size() != source.log_copies.size() + 2 ||
      length(source.log_copies) < std::max(1, weights_.global_pooling)) {
    throw std::invalid_argument("inCNN's windows do not fit together");
  }
}

void GuidedEncoder::Run::encode(Span<const History> histories, float* terms) {
  const size_t count = histories.size();
  for (auto* buffer : {&signals_, &shifts_, &summaries_}) buffer->resize(count * size_);
  for (size_t row = 0; row < count; ++row) {
    const float* parts[kHistory];
    for (int k = 0; k < kHistory; ++k) parts[k] = signal_.row(k, histories[row][k]);
    kernels_.activate_sum(parts, kHistory, size_, tanh_, &signals_[row * size_]);
  }
  if (weights_.deep_signal) {
    apply_layer(*weights_.deep_signal, kernels_, tanh_, signals_.data(), count, shifts_.data());
    signals_.swap(shifts_);
  }
  kernels_.multiply(signals_.data(), size_, count, size_, weights_.first.row(0),
                    weights_.first.bias(), size_, shifts_.data());
  for (size_t row = 0; row < count; ++row) {
    pair_up(&shifts_[row * size_]);
    kernels_.multiply(pairs_.data(), size_, source_.log_copies.size(), 3 * size_,
                      weights_.second.row(0), weights_.second.bias(), size_, segments_.data());
    const float* segments = segments_.data();
    kernels_.activate_sum(&segments, 1, segments_.size(), tanh_, segments_.data());
    summarise(&summaries_[row * size_]);
  }
  kernels_.multiply(summaries_.data(), size_, count, size_, weights_.last.row(0),
                    weights_.last.bias(), weights_.last.width(), terms);
}

void GuidedEncoder::Run::pair_up(const float* shift) {
  float *left = halves_.data(), *right = left + size_;
  for (size_t pair = 0; pair < source_.gates.size(); ++pair) {
    for (const size_t half : {0, 1}) {
      const float* parts[] = {source_.sums.row(2 * pair + half), shift};
      kernels_.activate_sum(parts, 2, size_, tanh_, left + half * size_);
    }
    float* out = &pairs_[pair * size_];
    if (weights_.local_pooling) {
      std::transform(left, right, right, out, [](float a, float b) { return std::max(a, b); });
    } else {
      kernels_.mix(left, source_.gates[pair], right, 1 - source_.gates[pair], size_, out);
    }
  }
}

void GuidedEncoder::Run::summarise(float* summary) {
  const size_t windows = source_.log_copies.size();
  if (weights_.global_pooling) {
    const auto kept = scratch_.begin() + weights_.global_pooling;
    for (size_t k = 0; k < size_; ++k) {
      for (size_t window = 0; window < windows; ++window)
        scratch_[window] = segments_[window * size_ + k];
      std::partial_sort(scratch_.begin(), kept, scratch_.end(), std::greater());
      summary[k] = std::accumulate(scratch_.begin(), kept, 0.0f) / weights_.global_pooling;
    }
    return;
  }
  for (size_t window = 0; window < windows; ++window) {
    scratch_[window] = source_.log_copies[window] +
                       kernels_.dot(&segments_[window * size_], weights_.global_gate.row(0), size_);
  }
  const float top = *std::max_element(scratch_.begin(), scratch_.end());
  for (float& weight : scratch_) weight = std::exp(weight - top);
  const float total = std::accumulate(scratch_.begin(), scratch_.end(), 0.0f);
  std::fill_n(summary, size_, 0.0f);
  for (size_t window = 0; window < windows; ++window) {
    kernels_.mix(summary, 1, &segments_[window * size_], scratch_[window] / total, size_, summary);
  }
}

}  // namespace detg

#include "neural/guided_encoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace detg {

GuidedEncoder::GuidedEncoder(const Arrays& model, const Arrays& sentence, const std::string& prefix,
                             const Kernels& kernels, bool tanh, size_t hidden_size)
    : kernels_(kernels),
      tanh_(tanh),
      local_pooling_(model.number("local_pooling")),
      global_pooling_(model.number("global_pooling")),
      size_(model.number("size")),
      hidden_size_(hidden_size),
      signal_(model, "signal", size_),
      first_(model, "first", size_),
      second_(model, "second", size_),
      global_gate_(model, "global_gate", size_),
      last_(model, "last", hidden_size),
      sums_(sentence, prefix + "sums", size_),
      gates_(sentence.get<float>(prefix + "gates")),
      log_copies_(sentence.get<float>(prefix + "log_copies")),
      halves_(2 * size_),
      pairs_(gates_.size() * size_),
      segments_(log_copies_.size() * size_),
      scratch_(log_copies_.size()) {
  if (gates_.size() != log_copies_.size() + 2 ||
      length(log_copies_) < std::max(1, global_pooling_)) {
    throw std::invalid_argument("inCNN's windows do not fit together");
  }
}

void GuidedEncoder::encode(Span<const History> histories, float* terms) {
  const size_t count = histories.size(), words = signal_.rows() / kHistory;
  for (auto* buffer : {&signals_, &shifts_, &summaries_}) buffer->resize(count * size_);
  for (size_t row = 0; row < count; ++row) {
    const float* parts[kHistory];
    for (int k = 0; k < kHistory; ++k) parts[k] = signal_.row(k * words + histories[row][k]);
    kernels_.activate_sum(parts, kHistory, size_, tanh_, &signals_[row * size_]);
  }
  kernels_.multiply(signals_.data(), size_, count, size_, first_.row(0), first_.row(size_), size_,
                    shifts_.data());
  for (size_t row = 0; row < count; ++row) {
    pair_up(&shifts_[row * size_]);
    kernels_.multiply(pairs_.data(), size_, log_copies_.size(), 3 * size_, second_.row(0),
                      second_.row(3 * size_), size_, segments_.data());
    const float* segments = segments_.data();
    kernels_.activate_sum(&segments, 1, segments_.size(), tanh_, segments_.data());
    summarise(&summaries_[row * size_]);
  }
  kernels_.multiply(summaries_.data(), size_, count, size_, last_.row(0), last_.row(size_),
                    hidden_size_, terms);
}

void GuidedEncoder::pair_up(const float* shift) {
  float *left = halves_.data(), *right = left + size_;
  for (size_t pair = 0; pair < gates_.size(); ++pair) {
    for (const size_t half : {0, 1}) {
      const float* parts[] = {sums_.row(2 * pair + half), shift};
      kernels_.activate_sum(parts, 2, size_, tanh_, left + half * size_);
    }
    float* out = &pairs_[pair * size_];
    if (local_pooling_) {
      std::transform(left, right, right, out, [](float a, float b) { return std::max(a, b); });
    } else {
      kernels_.mix(left, gates_[pair], right, 1 - gates_[pair], size_, out);
    }
  }
}

void GuidedEncoder::summarise(float* summary) {
  const size_t windows = log_copies_.size();
  if (global_pooling_) {
    const auto kept = scratch_.begin() + global_pooling_;
    for (size_t k = 0; k < size_; ++k) {
      for (size_t window = 0; window < windows; ++window)
        scratch_[window] = segments_[window * size_ + k];
      std::partial_sort(scratch_.begin(), kept, scratch_.end(), std::greater());
      summary[k] = std::accumulate(scratch_.begin(), kept, 0.0f) / global_pooling_;
    }
    return;
  }
  for (size_t window = 0; window < windows; ++window) {
    scratch_[window] =
        log_copies_[window] + kernels_.dot(&segments_[window * size_], global_gate_.row(0), size_);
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

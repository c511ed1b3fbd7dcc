// The part of inCNN that depends on the history, and so cannot run before search. It mirrors
// fairseq_detg/models/convolutional_encoder.py.
#pragma once

#include <array>

#include "neural/matrix.h"

namespace detg {

constexpr int kHistory = 3;
using History = std::array<int32_t, kHistory>;  // the model's own numbers, oldest first

// Serves one sentence.
class GuidedEncoder {
 public:
  // The sentence's arrays are named `prefix` + "sums", "gates" and "log_copies".
  GuidedEncoder(const Arrays& model, const Arrays& sentence, const std::string& prefix,
                const Kernels& kernels, bool tanh, size_t hidden_size);

  // Writes what the source adds to the hidden layer, a row for each history.
  void encode(Span<const History> histories, float* terms);

 private:
  void pair_up(const float* shift);
  void summarise(float* summary);

  const Kernels& kernels_;
  const bool tanh_, local_pooling_;
  const int global_pooling_;
  const size_t size_, hidden_size_;
  // A weight matrix's last row is its bias.
  const Matrix signal_, first_, second_, global_gate_, last_, sums_;
  const Span<const float> gates_, log_copies_;
  std::vector<float> signals_, shifts_, halves_, pairs_, segments_, scratch_, summaries_;
};

}  // namespace detg

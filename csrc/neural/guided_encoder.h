// The part of inCNN that depends on the history, and so cannot run before search. It mirrors
// fairseq_detg/models/convolutional_encoder.py. benchmarks/lookups.py compares it with ONNX
// Runtime.
#pragma once

#include <optional>

#include "neural/history_table.h"
#include "neural/joint_source.h"

namespace detg {

enum class Activation { kSigmoid, kTanh };

struct EncoderWeights {
  Matrix signal, first, second, global_gate, last;
  std::optional<Matrix> deep_signal;  // a second layer after `signal`
  bool local_pooling;                 // in place of the local gate
  int global_pooling;  // if not 0, the mean of this many largest replaces the global gate
};

// Safe to share between threads.
class GuidedEncoder {
 public:
  // Serves one sentence on one thread.
  class Run {
   public:
    Run(const GuidedEncoder& encoder, const SourceWindows& source);

    // Writes what the source adds to the hidden layer, a row for each history.
    void encode(Span<const History> histories, float* terms);

   private:
    void pair_up(const float* shift);
    void summarise(float* summary);

    const HistoryTable& signal_;
    const EncoderWeights& weights_;
    const Kernels& kernels_;
    const bool tanh_;
    const size_t size_;
    const SourceWindows& source_;
    std::vector<float> signals_, shifts_, halves_, pairs_, segments_, scratch_, summaries_;
  };

  GuidedEncoder(const EncoderWeights& weights, const Array2D<float>& history_embeddings,
                size_t hidden_size, Activation activation, const Kernels& kernels);

 private:
  const EncoderWeights weights_;
  const HistoryTable signal_;
  const Activation activation_;
  const Kernels& kernels_;
};

}  // namespace detg

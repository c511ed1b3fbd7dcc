// Looks up a self-normalised joint model's scores. `JointModel.tables` in
// fairseq_detg/models/joint_lm.py exports the weights.
//
// The hidden layer is a sum of four rows: one tabulated for each history word and its place, and
// one for the source. The model's graph has computed the source's for every affiliation before
// search, except for inCNN, where it depends on the history. A word's score is one dot product with
// that layer, or with a second one above it.
//
// The BiLSTM adds a fifth row, for the affiliation of the word before. Its rows are twice as wide,
// and their second half gates the first.
#pragma once

#include <optional>

#include "base/key_map.h"
#include "neural/guided_encoder.h"
#include "search/rule.h"

namespace detg {

struct JointWeights {
  Array2D<float> history_embeddings;  // the last one stands for a word that is not chosen yet
  Matrix history;
  std::optional<Matrix> top;  // a second hidden layer
  Matrix output;
  Array<float> output_bias;
  Array<int32_t> numbers;  // the model's own for each word of the target vocabulary
  Activation activation;
  bool is_gated, uses_affiliations, uses_previous;
  std::optional<EncoderWeights> encoder;  // if the history guides the source's encoder
};

// Safe to share between threads.
class JointNetwork {
 public:
  static constexpr int32_t kBoundary = 0, kUnknown = 1;

  struct Query {
    History history;
    int32_t word;
    int32_t affiliation;  // as Affiliation::number gives it
    int32_t previous;     // that of the word before, or 0 if there is none
  };

  // One sentence's cache of hidden layers.
  class Lookup {
   public:
    Lookup(const JointNetwork& network, const JointSource& source);
    void score(Span<const Query> queries, std::vector<float>& scores);

   private:
    void compute_new_layers();
    size_t row_of(int32_t affiliation) const;

    const JointNetwork& network_;
    const JointWeights& weights_;
    std::optional<GuidedEncoder::Run> encoder_;
    const SourceTerms* terms_ = nullptr;  // if there is no encoder
    KeyMap<uint32_t> layer_numbers_;
    std::vector<float> layers_, below_top_, gates_;
    std::vector<uint32_t> layer_of_query_;
    std::vector<History> new_histories_;
    std::vector<std::pair<int32_t, int32_t>> new_affiliations_;
  };

  JointNetwork(JointWeights weights, const Kernels& kernels);

  bool uses_affiliations() const { return weights_.uses_affiliations; }
  bool has_encoder() const { return encoder_.has_value(); }
  // The model's number for a target word, and for a history word that is not chosen yet.
  int32_t number_of(WordId word) const {
    return word < length(weights_.numbers) ? weights_.numbers[word] : kUnknown;
  }
  int32_t missing() const { return length(weights_.output_bias); }

 private:
  const JointWeights weights_;
  const Kernels& kernels_;
  const HistoryTable history_;
  const size_t hidden_size_;  // of the first layer
  std::optional<GuidedEncoder> encoder_;
};

}  // namespace detg

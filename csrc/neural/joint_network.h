// Looks up a self-normalised joint model's scores. fairseq_detg/decoder/joint_scorer.py makes the
// arrays.
//
// The hidden layer is a sum of four rows: one tabulated for each history word and its place, and
// one for the source. PyTorch has computed the source's for every affiliation before search, except
// for inCNN, where it depends on the history. A word's score is one dot product with that layer.
//
// The BiLSTM adds a fifth row, for the affiliation of the word before. Its rows are twice as wide,
// and their second half gates the first.
#pragma once

#include <optional>

#include "base/key_map.h"
#include "neural/guided_encoder.h"
#include "search/rule.h"

namespace detg {

class JointNetwork {
 public:
  static constexpr int32_t kBoundary = 0;

  struct Query {
    History history;
    int32_t word;
    int32_t affiliation;  // as Affiliation::number gives it
    int32_t previous;     // that of the word before, or 0 if there is none
  };

  // One sentence's cache of hidden layers.
  class Lookup {
   public:
    Lookup(const JointNetwork& network, const Arrays& sentence);
    void score(Span<const Query> queries, std::vector<float>& scores);

   private:
    void compute_new_layers();
    size_t row_of(int32_t affiliation) const;

    const JointNetwork& network_;
    std::optional<GuidedEncoder> encoder_;
    Span<const int32_t> affiliations_;
    Matrix source_terms_, previous_terms_;
    KeyMap<uint32_t> layer_numbers_;
    std::vector<float> layers_, gates_;
    std::vector<uint32_t> layer_of_query_;
    std::vector<History> new_histories_;
    std::vector<std::pair<int32_t, int32_t>> new_affiliations_;
  };

  explicit JointNetwork(const Arrays& arrays);

  const std::string& name() const { return name_; }
  bool uses_affiliations() const { return uses_affiliations_; }
  // The model's number for a target word, and for a history word that is not chosen yet.
  int32_t number_of(WordId word) const { return word < length(numbers_) ? numbers_[word] : 1; }
  int32_t missing() const { return length(output_bias_); }

 private:
  const Arrays arrays_;
  const std::string name_;
  const Kernels& kernels_;
  const bool tanh_, uses_affiliations_, guided_by_history_, uses_previous_, gated_;
  const size_t hidden_size_, sum_size_;
  const Matrix history_, output_;
  const Span<const float> output_bias_;
  const Span<const int32_t> numbers_;
};

}  // namespace detg

#include "neural/joint_network.h"

namespace detg {
namespace {

constexpr size_t kMaxCachedValues = 1 << 24;  // 64 MB

}  // namespace

JointNetwork::JointNetwork(const Arrays& arrays)
    : arrays_(arrays),
      name_(arrays.text("name")),
      kernels_(kernels_named(arrays.text("kernels"))),
      tanh_(arrays.number("tanh")),
      uses_affiliations_(arrays.number("uses_affiliations")),
      guided_by_history_(arrays.number("guided_by_history")),
      hidden_size_(arrays.number("hidden_size")),
      history_(arrays, "history", hidden_size_),
      output_(arrays, "output", hidden_size_),
      output_bias_(arrays.get<float>("output_bias")) {}

JointNetwork::Lookup::Lookup(const JointNetwork& network, const Arrays& sentence)
    : network_(network) {
  const std::string prefix = network.name_ + ".";
  if (network.guided_by_history_) {
    encoder_.emplace(network.arrays_, sentence, prefix, network.kernels_, network.tanh_,
                     network.hidden_size_);
  } else {
    affiliations_ = sentence.get<int32_t>(prefix + "affiliations");
    source_terms_ = Matrix(sentence, prefix + "source_terms", network.hidden_size_);
  }
}

void JointNetwork::Lookup::score(Span<const Query> queries, std::vector<float>& scores) {
  const size_t width = network_.hidden_size_;
  if (layers_.size() > kMaxCachedValues) {
    layers_.clear();
    layer_numbers_.clear();
  }
  layer_of_query_.clear();
  for (const Query& query : queries) {
    const int32_t affiliation = network_.uses_affiliations_ ? query.affiliation : 0;
    uint32_t& number = layer_numbers_[extend(sequence_key(query.history), affiliation)];
    if (!number) {
      new_histories_.push_back(query.history);
      new_affiliations_.push_back(affiliation);
      number = layers_.size() / width + new_histories_.size();
    }
    layer_of_query_.push_back(number - 1);
  }
  compute_new_layers();

  scores.resize(queries.size());
  for (size_t index = 0; index < queries.size(); ++index) {
    const int32_t word = queries[index].word;
    scores[index] = network_.output_bias_.at(word) +
                    network_.kernels_.dot(&layers_[layer_of_query_[index] * width],
                                          network_.output_.row(word), width);
  }
}

void JointNetwork::Lookup::compute_new_layers() {
  const size_t width = network_.hidden_size_, start = layers_.size();
  layers_.resize(start + new_histories_.size() * width);
  float* layer = layers_.data() + start;
  if (encoder_) encoder_->encode(new_histories_, layer);
  for (size_t index = 0; index < new_histories_.size(); ++index, layer += width) {
    const float* terms[1 + kHistory] = {layer};
    if (!encoder_) {
      const int32_t wanted = new_affiliations_[index];
      const size_t row = std::lower_bound(affiliations_.begin(), affiliations_.end(), wanted) -
                         affiliations_.begin();
      if (affiliations_.at(row) != wanted) throw std::invalid_argument("an affiliation is missing");
      terms[0] = source_terms_.row(row);
    }
    for (int k = 0; k < kHistory; ++k) {
      terms[1 + k] = network_.history_.row(k * (network_.missing() + 1) + new_histories_[index][k]);
    }
    network_.kernels_.activate_sum(terms, 1 + kHistory, width, network_.tanh_, layer);
  }
  new_histories_.clear();
  new_affiliations_.clear();
}

}  // namespace detg

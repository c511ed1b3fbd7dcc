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
      uses_previous_(arrays.number("uses_previous")),
      gated_(arrays.number("gated")),
      hidden_size_(arrays.number("hidden_size")),
      sum_size_(hidden_size_ * (1 + gated_)),
      history_(arrays, "history", sum_size_),
      output_(arrays, "output", hidden_size_),
      output_bias_(arrays.get<float>("output_bias")),
      numbers_(arrays.get<int32_t>("numbers")) {}

JointNetwork::Lookup::Lookup(const JointNetwork& network, const Arrays& sentence)
    : network_(network), gates_(network.hidden_size_) {
  const std::string prefix = network.name_ + ".";
  if (network.guided_by_history_) {
    encoder_.emplace(network.arrays_, sentence, prefix, network.kernels_, network.tanh_,
                     network.hidden_size_);
  } else {
    affiliations_ = sentence.get<int32_t>(prefix + "affiliations");
    source_terms_ = Matrix(sentence, prefix + "source_terms", network.sum_size_);
    if (network.uses_previous_)
      previous_terms_ = Matrix(sentence, prefix + "previous_terms", network.sum_size_);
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
    const int32_t previous = network_.uses_previous_ ? query.previous : 0;
    uint32_t& number =
        layer_numbers_[extend(sequence_key(query.history), uint64_t(previous) << 32 | affiliation)];
    if (!number) {
      new_histories_.push_back(query.history);
      new_affiliations_.emplace_back(affiliation, previous);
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
    const auto [own, previous] = new_affiliations_[index];
    const float* terms[2 + kHistory] = {encoder_ ? layer : source_terms_.row(row_of(own))};
    size_t count = 1;
    for (int k = 0; k < kHistory; ++k) {
      terms[count++] =
          network_.history_.row(k * (network_.missing() + 1) + new_histories_[index][k]);
    }
    if (previous) terms[count++] = previous_terms_.row(row_of(previous));
    network_.kernels_.activate_sum(terms, count, width, network_.tanh_, layer);
    if (!network_.gated_) continue;
    for (size_t k = 0; k < count; ++k) terms[k] += width;
    network_.kernels_.activate_sum(terms, count, width, false, gates_.data());
    for (size_t k = 0; k < width; ++k) layer[k] *= gates_[k];
  }
  new_histories_.clear();
  new_affiliations_.clear();
}

size_t JointNetwork::Lookup::row_of(int32_t affiliation) const {
  const size_t row = std::lower_bound(affiliations_.begin(), affiliations_.end(), affiliation) -
                     affiliations_.begin();
  if (affiliations_.at(row) != affiliation)
    throw std::invalid_argument("an affiliation is missing");
  return row;
}

}  // namespace detg

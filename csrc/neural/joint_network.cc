#include "neural/joint_network.h"

namespace detg {
namespace {

constexpr size_t kMaxCachedValues = 1 << 24;  // 64 MB

template <typename Type>
const Type& as(const JointSource& source) {
  if (const auto* typed = dynamic_cast<const Type*>(&source)) return *typed;
  throw std::invalid_argument("the sentence was encoded for another kind of network");
}

}  // namespace

JointNetwork::JointNetwork(JointWeights weights, const Kernels& kernels)
    : weights_(std::move(weights)),
      kernels_(kernels),
      history_(weights_.history_embeddings, weights_.history, kernels),
      hidden_size_(history_.width() / (1 + weights_.is_gated)) {
  const size_t words = weights_.output_bias.size(), width = weights_.output.width();
  weights_.output.require_shape(words, width, "output");
  if (weights_.top) weights_.top->require_shape(hidden_size_ + 1, width, "top");
  if (history_.words() != words + 1 || hidden_size_ % kWidthUnit ||
      (!weights_.top && hidden_size_ != width)) {
    throw std::invalid_argument("the history's layer does not fit the output layer");
  }
  if (!weights_.encoder) return;
  if (weights_.is_gated || weights_.uses_previous) {
    throw std::invalid_argument("a guided encoder gives only one term, and no gates");
  }
  encoder_.emplace(*weights_.encoder, weights_.history_embeddings, hidden_size_,
                   weights_.activation, kernels);
}

JointNetwork::Lookup::Lookup(const JointNetwork& network, const JointSource& source)
    : network_(network), weights_(network.weights_), gates_(network.hidden_size_) {
  if (network.encoder_) {
    encoder_.emplace(*network.encoder_, as<SourceWindows>(source));
    return;
  }
  terms_ = &as<SourceTerms>(source);
  const size_t rows = terms_->affiliations.size(), width = network.history_.width();
  terms_->own.require_shape(rows, width, "own");
  if (weights_.uses_previous) terms_->previous.require_shape(rows, width, "previous");
}

void JointNetwork::Lookup::score(Span<const Query> queries, std::vector<float>& scores) {
  const size_t width = weights_.output.width();
  if (layers_.size() > kMaxCachedValues) {
    layers_.clear();
    layer_numbers_.clear();
  }
  layer_of_query_.clear();
  for (const Query& query : queries) {
    const int32_t affiliation = weights_.uses_affiliations ? query.affiliation : 0;
    const int32_t previous = weights_.uses_previous ? query.previous : 0;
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
    scores[index] = weights_.output_bias.at(word) +
                    network_.kernels_.dot(&layers_[layer_of_query_[index] * width],
                                          weights_.output.row(word), width);
  }
}

void JointNetwork::Lookup::compute_new_layers() {
  const size_t width = network_.hidden_size_, start = layers_.size();
  layers_.resize(start + new_histories_.size() * weights_.output.width());
  if (weights_.top) below_top_.resize(new_histories_.size() * width);
  const bool tanh = weights_.activation == Activation::kTanh;
  float* layer = weights_.top ? below_top_.data() : layers_.data() + start;
  if (encoder_) encoder_->encode(new_histories_, layer);
  for (size_t index = 0; index < new_histories_.size(); ++index, layer += width) {
    const auto [own, previous] = new_affiliations_[index];
    const float* terms[2 + kHistory] = {encoder_ ? layer : terms_->own.row(row_of(own))};
    size_t count = 1;
    for (int k = 0; k < kHistory; ++k) {
      terms[count++] = network_.history_.row(k, new_histories_[index][k]);
    }
    if (previous) terms[count++] = terms_->previous.row(row_of(previous));
    network_.kernels_.activate_sum(terms, count, width, tanh, layer);
    if (!weights_.is_gated) continue;
    for (size_t k = 0; k < count; ++k) terms[k] += width;
    network_.kernels_.activate_sum(terms, count, width, false, gates_.data());
    for (size_t k = 0; k < width; ++k) layer[k] *= gates_[k];
  }
  if (weights_.top) {
    apply_layer(*weights_.top, network_.kernels_, tanh, below_top_.data(), new_histories_.size(),
                layers_.data() + start);
  }
  new_histories_.clear();
  new_affiliations_.clear();
}

size_t JointNetwork::Lookup::row_of(int32_t affiliation) const {
  const Array<int32_t>& known = terms_->affiliations;
  const size_t row = std::lower_bound(known.begin(), known.end(), affiliation) - known.begin();
  if (known.at(row) != affiliation) throw std::invalid_argument("an affiliation is missing");
  return row;
}

}  // namespace detg

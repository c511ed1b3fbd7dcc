// How likely the changes of word order are, for the span and the edge grammar.
//
// Each pair of words (see word_pairs) has its log odds of changing places. The pairs that do are
// summed by kind, which differs from the log probability of the whole order by a constant.
#pragma once

#include <numeric>

#include "corpus/cohesion.h"
#include "grammar/order_model.h"
#include "grammar/rule_table.h"
#include "search/feature.h"

namespace detg {

class SwapFunction : public FeatureFunction {
 public:
  // With `counts`, three more values say how many pairs of each kind change places.
  SwapFunction(std::vector<WordPair> pairs, std::vector<float> odds, int words, bool counts)
      : pairs_(std::move(pairs)),
        odds_(std::move(odds)),
        starts_(words + 1),
        counts_(counts),
        reach_(std::min(words, Cohesion::kMaxWords)) {
    if (odds_.size() != pairs_.size()) throw std::invalid_argument("each pair needs its odds");
    for (const WordPair& pair : pairs_) ++starts_[pair.left + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  void score_rule(const Rule& rule, float* values) override {
    if (rule.kind == RuleKind::kSwap) {
      const SpanRule& swap = *SpanRule::of(rule);
      if (inside_.empty()) sum_spans();
      const Sums &whole = inside(swap.first, swap.end), &left = inside(swap.first, swap.middle),
                 &right = inside(swap.middle, swap.end);
      for (int k = 0; k < (counts_ ? 2 : 1) * kPairKinds; ++k) {
        values[k] = static_cast<float>(whole[k] - left[k] - right[k]);
      }
    } else if (rule.kind == RuleKind::kPhrase) {
      score_phrase(rule, values);
    } else if (const EdgeRule* edge = EdgeRule::of(rule)) {
      score_edge(*edge, values);
    }
  }

 private:
  using Sums = std::array<double, 2 * kPairKinds>;

  // The values of all the pairs within a span. A swap's pairs lie in neither of its halves.
  Sums& inside(int first, int end) { return inside_[first * (reach_ + 1) + end - first]; }

  void sum_spans() {
    const int words = length(starts_) - 1;
    inside_.resize((words + 1) * (reach_ + 1));
    for (int first = words - 1; first >= 0; --first) {
      Sums own{};
      for (int end = first + 1, next = starts_[first]; end <= std::min(words, first + reach_);
           ++end) {
        for (; next < starts_[first + 1] && pairs_[next].right < end; ++next)
          charge(next, own.data());
        for (size_t k = 0; k < own.size(); ++k)
          inside(first, end)[k] = own[k] + inside(first + 1, end)[k];
      }
    }
  }

  // Which siblings it crosses depends on other rules, so an edge is charged only its own pair.
  void score_edge(const EdgeRule& edge, float* values) const {
    const Side side = edge.dependent < edge.head ? kLeft : kRight;
    if (edge.orientation == kDropped || side_of(edge.orientation) == side) return;
    const auto [left, right] = std::minmax(edge.head, edge.dependent);
    for (int index = starts_[left]; index < starts_[left + 1]; ++index) {
      if (pairs_[index].right == right) charge(index, values);
    }
  }

  void score_phrase(const Rule& rule, float* values) const {
    const int first = rule.source[0], end = first + length(rule.source);
    int sums[kMaxPhraseWords]{}, links[kMaxPhraseWords]{};
    for (int place = 0; place < length(rule.target); ++place) {
      const Symbol& symbol = rule.target[place];
      if (symbol.tie != Symbol::kLinked) continue;
      symbol.affiliation.for_each(
          [&](int position) { sums[position - first] += place, ++links[position - first]; });
    }
    for (int index = starts_[first]; index < starts_[end]; ++index) {
      const int left = pairs_[index].left - first, right = pairs_[index].right - first;
      // Compares the mean places of the links. It is false for a word that has none.
      if (right < end - first && sums[left] * links[right] > sums[right] * links[left]) {
        charge(index, values);
      }
    }
  }

  template <typename Number>
  void charge(int index, Number* values) const {
    values[pairs_[index].kind] += odds_[index];
    if (counts_) ++values[kPairKinds + pairs_[index].kind];
  }

  const std::vector<WordPair> pairs_;
  const std::vector<float> odds_;
  std::vector<int> starts_;  // of each word's pairs
  const bool counts_;
  const int reach_;
  std::vector<Sums> inside_;
};

class WordOrder : public Feature {
 public:
  explicit WordOrder(OrderModel model) : model_(std::move(model)) {}

  std::vector<FeatureValue> values() const override {
    return {{"edge_order", 0.02}, {"sibling_order", 0.015}, {"neighbour_order", 0.01},
            {"edge_swaps", 0},    {"sibling_swaps", 0},     {"neighbour_swaps", 0}};
  }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    const std::vector<WordPair> pairs = word_pairs(sentence.tree);
    return std::make_unique<SwapFunction>(pairs, swap_odds(model_, sentence.tree, pairs),
                                          sentence.tree.size(), true);
  }

 private:
  const OrderModel model_;
};

struct SwapOdds : Annotation {
  explicit SwapOdds(Array<float> given) : odds(std::move(given)) {}

  Array<float> odds;  // one for each of word_pairs(tree)
};

// Like WordOrder, but with the odds that a network gives.
class NeuralOrder : public Feature {
 public:
  explicit NeuralOrder(std::string scorer) : scorer_(std::move(scorer)) {}

  std::vector<FeatureValue> values() const override {
    return {{scorer_ + "_edge_order", 0.01},
            {scorer_ + "_sibling_order", 0.007},
            {scorer_ + "_neighbour_order", 0.005}};
  }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    const Array<float>& odds = sentence.annotation<SwapOdds>(*this).odds;
    return std::make_unique<SwapFunction>(word_pairs(sentence.tree),
                                          std::vector(odds.begin(), odds.end()),
                                          sentence.tree.size(), false);
  }

 private:
  const std::string scorer_;
};

}  // namespace detg

#include "grammar/order_model.h"

#include <array>
#include <cmath>
#include <utility>

#include "base/key_map.h"
#include "grammar/log_linear.h"

namespace detg {
namespace {

constexpr int kTemplates = 24, kEpochs = 2;

using Slots = std::array<uint32_t, kTemplates>;

// Stored models depend on every detail here.
class PairFeatures {
 public:
  PairFeatures(const Tree& tree, size_t weight_count)
      : tree_(tree), weight_count_(weight_count), depths_(tree.size()) {
    for (auto node = tree.bottom_up().rbegin(); node != tree.bottom_up().rend(); ++node) {
      if (tree.heads[*node] >= 0) depths_[*node] = depths_[tree.heads[*node]] + 1;
    }
  }

  Slots operator()(const WordPair& pair) const {
    const int a = pair.left, b = pair.right;
    // The order of two words is mostly that of the branches that they hang from.
    const auto [top_a, top_b, fork] = branches(a, b);
    const int fork_place = (fork >= a) + (fork > a) + (fork >= b) + (fork > b);
    const Key kind = key_of(pair.kind, fork_place);
    const Key tags = extend(extend(kind, tag(a)), tag(b));
    const Key relations = extend(extend(kind, relation(a)), relation(b));
    const Key tops = extend(extend(kind, relation(top_a)), relation(top_b));
    const int distance = bucket(b - a);

    Slots slots;
    int count = 0;
    const auto add = [&](Key key, auto... ids) {
      ((key = extend(key, ids)), ...);
      key = extend(key, count);
      slots[count++] = first_slot(key, weight_count_);
    };
    add(kind, distance);
    add(tags, distance);
    add(tags, relations);
    add(tags, tag(a + 1), tag(b - 1));
    add(tags, tag(a - 1), tag(b + 1));
    add(tags, word(a + 1));
    add(tags, word(b - 1));
    add(kind, word(a), distance);
    add(kind, word(b), distance);
    add(kind, word(a), word(b));
    add(kind, word(a), relation(b));
    add(kind, word(b), relation(a));
    add(relations, tops);
    add(tops, distance);
    add(tops, bucket(tree_.subtree_size(top_a)), bucket(tree_.subtree_size(top_b)));
    add(tops, word(tree_.leftmost(top_a)));
    add(tops, word(tree_.rightmost(top_a)));
    add(tops, word(tree_.leftmost(top_b)));
    add(tops, word(tree_.rightmost(top_b)));
    add(tops, word(top_a));
    add(tops, word(top_b));
    add(tops, word(fork));
    add(tops, tag(top_a), tag(top_b), relation(fork));
    add(tops, tag(tree_.leftmost(top_a) - 1), tag(tree_.rightmost(top_a) + 1));
    return slots;
  }

 private:
  // The ancestors of both just below the node where they meet, and that node. A word that is that
  // node stands for itself.
  std::tuple<int, int, int> branches(int a, int b) const {
    int top_a = a, top_b = b;
    while (a != b) {
      if (depths_[a] >= depths_[b]) {
        top_a = std::exchange(a, tree_.heads[a]);
      } else {
        top_b = std::exchange(b, tree_.heads[b]);
      }
    }
    return {top_a, top_b, a};
  }

  static int bucket(int size) { return size < 5 ? size : size < 8 ? 5 : size < 14 ? 6 : 7; }
  int word(int at) const { return id_at(tree_.words, at); }
  int tag(int at) const { return id_at(tree_.tags, at); }
  int relation(int at) const { return tree_.relations[at]; }

  const Tree& tree_;
  const uint64_t weight_count_;
  std::vector<int> depths_;
};

}  // namespace

OrderModel train_order_model(const Corpus& corpus, const Progress& progress) {
  std::vector<LearntWeight> weights(hashed_weight_count(corpus));
  for_each_shuffled_pair(corpus, kEpochs, progress, [&](const AlignedPair& pair) {
    const PairFeatures features(pair.tree, weights.size());
    for (const auto& [words, swapped] : ordered_pairs(pair)) {
      const Slots slots = features(words);
      float odds = 0;
      for (const uint32_t slot : slots) odds += weights[slot];
      const float error = swapped - 1 / (1 + std::exp(-odds));
      for (const uint32_t slot : slots) weights[slot].learn(error);
    }
  });
  return {StoredWeights::of(weights)};
}

std::vector<float> swap_odds(const OrderModel& model, const Tree& tree,
                             const std::vector<WordPair>& pairs) {
  const PairFeatures features(tree, model.weights.size());
  std::vector<Slots> all;
  all.reserve(pairs.size());
  for (const WordPair& pair : pairs) {
    for (const uint32_t slot : all.emplace_back(features(pair))) model.weights.prefetch(slot);
  }
  std::vector<float> odds;
  for (const Slots& slots : all) {
    float& sum = odds.emplace_back();
    for (const uint32_t slot : slots) sum += model.weights[slot];
  }
  return odds;
}

}  // namespace detg

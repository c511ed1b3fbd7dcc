#include "corpus/word_pairs.h"

#include <tuple>

namespace detg {
namespace {

constexpr int kNeighbourReach = 4;  // in words
constexpr int kSiblingReach = 6;    // in siblings

Arrays arrays_of(const std::vector<WordPair>& pairs) {
  std::vector<int64_t> lefts, rights, kinds;
  for (const WordPair& pair : pairs) {
    lefts.push_back(pair.left);
    rights.push_back(pair.right);
    kinds.push_back(pair.kind);
  }
  Arrays arrays;
  arrays.put("lefts", std::move(lefts));
  arrays.put("rights", std::move(rights));
  arrays.put("kinds", std::move(kinds));
  return arrays;
}

// For each source word, the mean position of its links; negative if it has none.
std::vector<float> target_places(const AlignedPair& pair) {
  std::vector<float> places(pair.tree.size()), counts(pair.tree.size());
  for (int position = 0; position < length(pair.target); ++position) {
    for (const int word : pair.links_of(position)) places[word] += position, ++counts[word];
  }
  for (size_t word = 0; word < places.size(); ++word) {
    places[word] = counts[word] ? places[word] / counts[word] : -1;
  }
  return places;
}

}  // namespace

std::vector<WordPair> word_pairs(const Tree& tree) {
  std::vector<WordPair> pairs;
  std::vector<std::vector<int>> earlier_siblings(tree.size());
  for (int word = 0; word < tree.size(); ++word) {
    const int head = tree.heads[word];
    for (int other = std::max(0, word - kNeighbourReach); other < word; ++other) {
      const bool related = other == head || tree.heads[other] == word || tree.heads[other] == head;
      if (!related) pairs.push_back({other, word, kNeighbourPair});
    }
    if (head < 0) continue;
    pairs.push_back({std::min(word, head), std::max(word, head), kEdgePair});
    std::vector<int>& siblings = earlier_siblings[head];
    for (int k = std::max(0, length(siblings) - kSiblingReach); k < length(siblings); ++k) {
      pairs.push_back({siblings[k], word, kSiblingPair});
    }
    siblings.push_back(word);
  }
  std::sort(pairs.begin(), pairs.end(), [](const WordPair& a, const WordPair& b) {
    return std::tie(a.left, a.right) < std::tie(b.left, b.right);
  });
  return pairs;
}

std::vector<OrderedPair> ordered_pairs(const AlignedPair& pair) {
  const std::vector<float> places = target_places(pair);
  std::vector<OrderedPair> ordered;
  for (const WordPair& words : word_pairs(pair.tree)) {
    const float left = places[words.left], right = places[words.right];
    if (left >= 0 && right >= 0 && left != right) ordered.push_back({words, left > right});
  }
  return ordered;
}

Arrays word_pair_arrays(const Tree& tree) { return arrays_of(word_pairs(tree)); }

Arrays order_examples(const Arrays& corpus, const std::vector<int64_t>& sentences) {
  std::vector<WordPair> known;
  std::vector<int64_t> owners, fertilities;
  std::vector<uint8_t> swapped;
  for (size_t owner = 0; owner < sentences.size(); ++owner) {
    const AlignedPair pair(corpus, sentences[owner]);
    for (const auto& [words, is_swapped] : ordered_pairs(pair)) {
      known.push_back(words);
      owners.push_back(owner);
      swapped.push_back(is_swapped);
    }
    const size_t start = fertilities.size();
    fertilities.resize(start + pair.tree.size());
    for (int position = 0; position < length(pair.target); ++position) {
      for (const int word : pair.links_of(position)) ++fertilities[start + word];
    }
  }
  Arrays arrays = arrays_of(known);
  arrays.put("owners", std::move(owners));
  arrays.put("swapped", std::move(swapped));
  arrays.put("fertilities", std::move(fertilities));
  return arrays;
}

}  // namespace detg

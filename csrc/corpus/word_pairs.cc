#include "corpus/word_pairs.h"

#include <tuple>

namespace detg {
namespace {

constexpr int kNeighbourReach = 4;  // in words
constexpr int kSiblingReach = 6;    // in siblings

WordPairColumns columns_of(const std::vector<WordPair>& pairs) {
  std::vector<int64_t> lefts, rights, kinds;
  for (const WordPair& pair : pairs) {
    lefts.push_back(pair.left);
    rights.push_back(pair.right);
    kinds.push_back(pair.kind);
  }
  return {std::move(lefts), std::move(rights), std::move(kinds)};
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

std::vector<WordPair> word_pairs(Span<const int32_t> heads) {
  std::vector<WordPair> pairs;
  std::vector<std::vector<int>> earlier_siblings(heads.size());
  for (int word = 0; word < length(heads); ++word) {
    const int head = heads[word];
    for (int other = std::max(0, word - kNeighbourReach); other < word; ++other) {
      const bool related = other == head || heads[other] == word || heads[other] == head;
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

WordPairColumns word_pair_columns(const Array<int32_t>& heads) {
  check_range("heads", heads, -1, heads.size());
  return columns_of(word_pairs(heads));
}

OrderExamples order_examples(const Corpus& corpus, const std::vector<int64_t>& sentences) {
  std::vector<WordPair> known;
  std::vector<int64_t> owners, fertilities;
  std::vector<bool> swapped;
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
  return {columns_of(known), std::move(owners), bool_array(swapped), std::move(fertilities)};
}

}  // namespace detg

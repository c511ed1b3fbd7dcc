#include "corpus/aligned_pair.h"

namespace detg {

std::vector<int> nearest_aligned(const std::vector<bool>& aligned) {
  std::vector<int> nearest(aligned.size());
  for (int position = 0, left = -1; position < length(aligned); ++position) {
    if (aligned[position]) left = position;
    nearest[position] = left;
  }
  for (int position = length(aligned) - 1, right = -1; position >= 0; --position) {
    if (aligned[position]) right = position;
    const int left = nearest[position];
    if (right >= 0 && (left < 0 || right - position <= position - left)) nearest[position] = right;
  }
  return nearest;
}

AlignedPair::AlignedPair(const Corpus& corpus, size_t index)
    : number(static_cast<int32_t>(index)),
      tree(corpus, corpus.source_offsets.at(index), corpus.source_offsets.at(index + 1)),
      target(row_of(corpus.target, corpus.target_offsets, index)),
      links_(target.size()),
      spans_(tree.size()),
      subtree_spans_(tree.size()),
      consistent_(tree.size()) {
  const auto sources = row_of(corpus.link_sources, corpus.link_offsets, index);
  const auto targets = row_of(corpus.link_targets, corpus.link_offsets, index);
  for (size_t link = 0; link < sources.size(); ++link) {
    links_[targets[link]].push_back(sources[link]);
    spans_[sources[link]].cover({targets[link], targets[link]});
  }
  for (const int node : tree.bottom_up()) {
    consistent_[node] = consistent(Range{node, node});
    if (consistent_[node]) subtree_spans_[node].cover(spans_[node]);
    if (tree.heads[node] >= 0) subtree_spans_[tree.heads[node]].cover(subtree_spans_[node]);
  }
}

Range AlignedPair::span(Range source) const {
  Range covered;
  for (int word = source.first; word <= source.last; ++word) covered.cover(spans_[word]);
  return covered;
}

bool AlignedPair::consistent(Range source) const {
  const Range covered = span(source);
  for (int position = covered.first; position <= covered.last; ++position) {
    const std::vector<int>& linked = links_[position];
    if (!linked.empty() && !Range{linked.front(), linked.back()}.within(source)) return false;
  }
  return !covered.empty();
}

bool AlignedPair::usable_edge(int dependent) const {
  const int head = tree.heads[dependent];
  return head >= 0 && consistent_[head] && !subtree_spans_[dependent].empty() &&
         !spans_[head].overlaps(subtree_spans_[dependent]);
}

std::vector<Range> AlignedPair::grown(Range span, int max_growth, int max_words) const {
  std::vector<Range> variants;
  for (int left = 0; left <= max_growth; ++left) {
    if (left > 0 && (span.first < left || aligned(span.first - left))) break;
    for (int right = 0; left + right <= max_growth; ++right) {
      if (right > 0 && (span.last + right >= length(target) || aligned(span.last + right))) break;
      const Range variant{span.first - left, span.last + right};
      if (variant.size() <= max_words) variants.push_back(variant);
    }
  }
  return variants;
}

}  // namespace detg

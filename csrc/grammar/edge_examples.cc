#include "grammar/edge_examples.h"

#include "corpus/aligned_pair.h"
#include "grammar/rule_kinds.h"

namespace detg {
namespace {

std::vector<std::vector<WordId>> word_strings(const AlignedPair& pair, int max_growth) {
  std::vector<bool> aligned(pair.target.size());
  for (int position = 0; position < length(aligned); ++position) {
    aligned[position] = pair.aligned(position);
  }
  const std::vector<int> nearest = nearest_aligned(aligned);
  std::vector<std::vector<WordId>> strings(pair.tree.size());
  for (int position = 0; position < length(aligned); ++position) {
    if (nearest[position] < 0 || std::abs(nearest[position] - position) > max_growth) continue;
    const std::vector<int>& linked = pair.links_of(nearest[position]);
    if (aligned[position]) {
      for (const int word : linked) strings[word].push_back(pair.target[position]);
    } else {
      strings[linked[(linked.size() - 1) / 2]].push_back(pair.target[position]);
    }
  }
  return strings;
}

// The strings take in the unaligned words between two spans, so those don't keep them apart.
Orientation edge_orientation(const AlignedPair& pair, int dependent) {
  const Range head = pair.span(pair.tree.heads[dependent]), span = pair.subtree_span(dependent);
  const int gap_end = std::max(head.first, span.first);
  int position = std::min(head.last, span.last) + 1;
  while (position < gap_end && !pair.aligned(position)) ++position;
  return orientation_of(span.first < head.first ? kLeft : kRight, position == gap_end);
}

}  // namespace

void EdgeExamples::check() const {
  check_offsets("string_offsets", string_offsets, orientations.size(), strings.size());
  check_range("orientations", orientations, -1, kDropped);
}

EdgeExamples edge_examples(const Corpus& corpus, int max_growth, int max_words) {
  std::vector<WordId> strings;
  std::vector<int64_t> offsets{0};
  std::vector<int8_t> orientations;
  for (size_t index = 0; index < corpus.size(); ++index) {
    const AlignedPair pair(corpus, index);
    int word = 0;
    for (const std::vector<WordId>& string : word_strings(pair, max_growth)) {
      strings.insert(strings.end(), string.begin(),
                     string.begin() + std::min(length(string), max_words));
      offsets.push_back(strings.size());
      orientations.push_back(pair.usable_edge(word) ? edge_orientation(pair, word) : -1);
      ++word;
    }
  }
  return {std::move(strings), std::move(offsets), std::move(orientations)};
}

}  // namespace detg

// Word-to-word translation probabilities, counted from links, and the lexical weights built on
// them (Koehn et al. 2003). An unaligned word counts as linked to an empty word.
#pragma once

#include <cmath>
#include <utility>

#include "base/key_map.h"
#include "corpus/aligned_pair.h"
#include "grammar/rule_table.h"

namespace detg {

class WordTranslations {
 public:
  explicit WordTranslations(const Corpus& corpus) {
    for_each_linked_pair(corpus, [&](const AlignedPair& pair) { count(pair); });
  }

  static constexpr WordId kSlotPart = -1;

  // Counts one link.
  void add(WordId source, WordId target) {
    ++pairs_[key_of(source, target)];
    ++sources_[key_of(source)];
    ++targets_[key_of(target)];
  }

  // Log weights of target given source and of source given target. Slots count for nothing.
  std::pair<float, float> lexical_weights(Span<const WordId> source,
                                          Span<const TargetWord> target) const {
    double forward = 0, backward = 0;
    for (const TargetWord word : target) {
      if (word.word == TargetWord::kSlot) continue;
      Mean mean;
      for (int k = 0; k < length(source); ++k) {
        if (word.links >> k & 1) mean.add(target_given(source[k], word.word));
      }
      forward += std::log(mean.count ? mean.value() : target_given(kEmptyWord, word.word));
    }
    for (int k = 0; k < length(source); ++k) {
      if (source[k] == kSlotPart) continue;
      Mean mean;
      for (const TargetWord word : target) {
        if (word.links >> k & 1) mean.add(source_given(source[k], word.word));
      }
      backward += std::log(mean.count ? mean.value() : source_given(source[k], kEmptyWord));
    }
    return {forward, backward};
  }

 private:
  static constexpr WordId kEmptyWord = -2;

  struct Mean {
    double sum = 0;
    int count = 0;
    void add(double value) { sum += value, ++count; }
    double value() const { return sum / count; }
  };

  void count(const AlignedPair& pair) {
    for (int position = 0; position < length(pair.target); ++position) {
      if (!pair.aligned(position)) add(kEmptyWord, pair.target[position]);
      for (const int word : pair.links_of(position)) {
        add(pair.tree.words[word], pair.target[position]);
      }
    }
    for (int word = 0; word < pair.tree.size(); ++word) {
      if (pair.span(word).empty()) add(pair.tree.words[word], kEmptyWord);
    }
  }

  double joint(WordId source, WordId target) const { return *pairs_.find(key_of(source, target)); }
  double target_given(WordId source, WordId target) const {
    return joint(source, target) / *sources_.find(key_of(source));
  }
  double source_given(WordId source, WordId target) const {
    return joint(source, target) / *targets_.find(key_of(target));
  }

  KeyMap<uint64_t> pairs_, sources_, targets_;
};

}  // namespace detg

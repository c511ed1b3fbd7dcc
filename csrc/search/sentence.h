#pragma once

#include "corpus/tree.h"
#include "search/rule.h"

namespace detg {

// Above what users may bring, since a glossary term can split a word.
constexpr int kMaxSentenceWords = 4000;

// One sentence to translate.
class Sentence {
 public:
  explicit Sentence(const Arrays& arrays)
      : inputs(arrays),
        tree(inputs, 0, inputs.get<WordId>("words").size()),
        copies_(inputs.get<WordId>("copies")),
        copy_offsets_(inputs.get<int32_t>("copy_offsets").slice(0, tree.size() + 1)),
        required_(inputs.get<uint8_t>("required").slice(0, tree.size())) {
    if (tree.size() > kMaxSentenceWords) throw std::invalid_argument("the sentence is too long");
  }

  // What a word is written as if no rule translates it. The ids may be past the vocabulary's end.
  Span<const WordId> copy(int position) const {
    return copies_.slice(copy_offsets_[position], copy_offsets_[position + 1]);
  }
  // Whether that must be part of its translation, as for a number or a glossary term.
  bool is_required(int position) const { return required_[position]; }

  // Where a rule writes a word's copy, on that word's behalf alone; -1 if it does not.
  int find_copy(const Rule& rule, int position) const {
    const Span<const WordId> words = copy(position);
    const Symbol* found = std::search(
        rule.target.begin(), rule.target.end(), words.begin(), words.end(),
        [&](const Symbol& symbol, WordId word) {
          return symbol.word == word && symbol.translates(position) &&
                 std::none_of(rule.source.begin(), rule.source.end(), [&](int other) {
                   return other != position && is_required(other) && symbol.translates(other);
                 });
        });
    return found == rule.target.end() ? -1 : found - rule.target.begin();
  }

  bool permits(const Rule& rule) const {
    return std::none_of(rule.source.begin(), rule.source.end(), [&](int position) {
      return is_required(position) && find_copy(rule, position) < 0;
    });
  }

  const Arrays inputs;  // the tree, and whatever was computed for the features beforehand
  const Tree tree;

 private:
  const Span<const WordId> copies_;
  const Span<const int32_t> copy_offsets_;
  const Span<const uint8_t> required_;
};

}  // namespace detg

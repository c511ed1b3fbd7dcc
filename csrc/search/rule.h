// A rule as applied at one place in one sentence: what grammars propose and features score.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/checked_span.h"
#include "base/hash.h"
#include "corpus/tree.h"

namespace detg {

// Each grammar defines its kinds of rule, and derives from Rule for the fields that they need (see
// grammar/rule_kinds.h). Search never looks at either.
enum class RuleKind : uint8_t;

// Indexes into Probabilities, which are natural logarithms. Forward is target given source.
enum { kForward, kBackward, kLexicalForward, kLexicalBackward };
using Probabilities = std::array<float, 4>;

// The source words that a target word is affiliated with (Devlin et al. 2014): those it is linked
// to, or else those of the nearest target word that has links.
struct Affiliation {
  int16_t first;
  uint8_t mask;  // bit k: position first + k. Bit 0 is always set.

  static Affiliation of(int position) { return {static_cast<int16_t>(position), 1}; }
  bool has(int position) const {
    return position >= first && position < first + 8 && mask >> (position - first) & 1;
  }
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (unsigned rest = mask; rest; rest &= rest - 1) visit(first + __builtin_ctz(rest));
  }
  int middle() const {
    unsigned rest = mask;
    for (int skip = (__builtin_popcount(mask) - 1) / 2; skip > 0; --skip) rest &= rest - 1;
    return first + __builtin_ctz(rest);
  }
  int32_t number() const { return first << 8 | mask; }
};

// A target word, or a slot for the translation of one of the rule's tails.
struct Symbol {
  // An unaligned word that is nearest to a slot shares the affiliation of the word that ends up
  // at that end of the slot.
  enum Tie : uint8_t { kLinked, kUnlinked, kPreviousSlot, kNextSlot };

  WordId word;  // below 0 for a slot
  Affiliation affiliation;
  Tie tie;

  static constexpr Symbol slot(int tail) { return {-1 - tail, {}, kUnlinked}; }
  bool is_slot() const { return word < 0; }
  int tail() const { return -1 - word; }

  // Whether this word is part of what one source word turns into.
  bool translates(int position) const {
    if (is_slot() || tie > kUnlinked) return false;
    return tie == kLinked ? affiliation.has(position) : affiliation.middle() == position;
  }
};

// Holds or points to the number of a training pair that a rule came from. Only a trace reads it.
struct Origin {
  const CheckedSpan<int32_t>* pairs = nullptr;
  uint32_t index = UINT32_MAX;  // without `pairs`, the number itself

  static Origin of(int32_t pair) { return {nullptr, static_cast<uint32_t>(pair)}; }
  int32_t pair() const { return pairs ? pairs->at(index) : static_cast<int32_t>(index); }
};

struct Rule {
  RuleKind kind;
  int head;  // the source word that the rule applies at
  Probabilities probabilities{};
  Span<const int> source{};  // the positions that the rule itself translates
  Span<const Symbol> target{};
  Origin origin{};

  // Set by Chart::score: the feature values that need no context, and their weighted sum.
  const float* values = nullptr;
  double score = 0;

  bool is_copy = false;  // the rule writes Sentence::copy of its source word
  // For a grammar that builds translations from left to right.
  bool is_start = false;   // the rule stands for the start of the sentence, and has no words
  bool is_prefix = false;  // its result begins with that start

  // A key for a source position together with the string that this rule turns it into.
  Key word_string_key(int position) const {
    Key key = key_of(position);
    for (const Symbol& symbol : target) {
      if (symbol.translates(position)) key = extend(key, symbol.word);
    }
    return key;
  }

  int word_count() const {
    return std::count_if(target.begin(), target.end(),
                         [](const Symbol& symbol) { return !symbol.is_slot(); });
  }

  int links_of(int position) const {
    return std::count_if(target.begin(), target.end(), [&](const Symbol& symbol) {
      return symbol.tie == Symbol::kLinked && symbol.affiliation.has(position);
    });
  }

  int deleted_words() const {
    return std::count_if(source.begin(), source.end(), [&](int position) {
      return std::none_of(target.begin(), target.end(),
                          [&](const Symbol& symbol) { return symbol.translates(position); });
    });
  }
};

}  // namespace detg

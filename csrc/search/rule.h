// A rule as applied at one place in one sentence: what grammars propose and features score.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/checked_span.h"
#include "base/hash.h"
#include "corpus/tree.h"

namespace detg {

// The numbers are part of stored keys.
enum class RuleKind : uint8_t {
  kWord = 0,
  kDeletion = 1,
  kCopy = 2,
  kPhrase = 3,
  kLexicalEdge = 4,
  kGeneralHeadEdge = 5,
  kGeneralDependentEdge = 6,
  kPseudoEdge = 7,
  kFragment = 8,        // a head with all of its dependents
  kPseudoFragment = 9,  // attaches the first dependent in source order
  kGlue = 10,           // and this each of the others
  kSwap = 11,           // two neighbouring spans change places
  kJoin = 12,           // or keep their order
  kStart = 13,          // the start of the sentence, which has no words
  kAppend = 14,         // like kJoin, but the first span has that start
};

// Where a dependent's translation lies, seen from its head's.
enum Orientation : uint8_t { kLeftApart, kLeftAdjacent, kRightApart, kRightAdjacent, kDropped };

inline Orientation orientation_of(Side side, bool adjacent) {
  return static_cast<Orientation>(2 * side + adjacent);
}
inline Side side_of(Orientation orientation) { return static_cast<Side>(orientation / 2); }
inline bool is_adjacent(Orientation orientation) { return orientation % 2; }

// Natural logarithms. Forward is target given source.
enum { kForward, kBackward, kLexicalForward, kLexicalBackward };
using Probabilities = std::array<float, 4>;

// The source words that a target word answers to: its links, or else those of the nearest word
// that has some.
struct Affiliation {
  int16_t first;
  uint8_t mask;  // bit k: position first + k. Bit 0 is always set.

  static Affiliation of(int position) { return {static_cast<int16_t>(position), 1}; }
  bool has(int position) const {
    return position >= first && position < first + 8 && mask >> (position - first) & 1;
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

// For rules that join two tails.
constexpr Symbol kSecondTailLeft[] = {Symbol::slot(1), Symbol::slot(0)};
constexpr Symbol kSecondTailRight[] = {Symbol::slot(0), Symbol::slot(1)};

// Where the number of a rule's training pair is stored. Only an explanation pays for reading it.
struct Origin {
  const CheckedSpan<int32_t>* pairs = nullptr;
  uint32_t index = 0;

  int32_t pair() const { return pairs ? pairs->at(index) : -1; }
};

struct Rule {
  RuleKind kind;
  int head;
  int dependent = -1;  // of an edge rule, as is the orientation
  Orientation orientation = kDropped;
  Probabilities probabilities{};
  Span<const int> source{};  // the positions that the rule itself translates
  Span<const Symbol> target{};
  Origin origin{};
  float count = 0;                     // how often it was seen; only the span grammar keeps that
  int first = 0, middle = 0, end = 0;  // of the two spans that it puts together
  bool is_broken = false;              // of a phrase: whether the tree does not hold it together

  // Set by Chart::score: the feature values that need no context, and their weighted sum.
  const float* values = nullptr;
  double score = 0;

  bool is_edge() const { return dependent >= 0; }

  // Stands for a source position together with the string that this rule turns it into.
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

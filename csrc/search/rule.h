// A rule as applied at one place in one sentence: what grammars propose and features score.
#pragma once

#include <array>
#include <cstdint>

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

// A target word, or a slot for the translation of one of the rule's tails.
struct Symbol {
  WordId word;          // below 0 for a slot
  int16_t affiliation;  // the source word that this one answers to, even if it has no link
  uint16_t links;       // bit k: linked to source position Rule::first + k

  static constexpr Symbol slot(int tail) { return {-1 - tail, 0, 0}; }
  bool is_slot() const { return word < 0; }
  int tail() const { return -1 - word; }
};

struct Rule {
  RuleKind kind;
  int head;
  int first = 0, last = -1;  // the source words that the rule itself translates
  int dependent = -1;        // of an edge rule, as is the orientation
  Orientation orientation = kDropped;
  Probabilities probabilities{};
  Span<const Symbol> target{};

  // Set by Chart::score: the feature values that need no context, and their weighted sum.
  const float* values = nullptr;
  double score = 0;

  bool is_edge() const { return dependent >= 0; }

  // Whether a target word is part of what one source word turns into.
  bool translates(const Symbol& symbol, int position) const {
    return symbol.links ? symbol.links >> (position - first) & 1 : symbol.affiliation == position;
  }

  // Stands for a source position together with the string that this rule turns it into.
  Key word_string_key(int position) const {
    Key key = key_of(position);
    for (const Symbol& symbol : target) {
      if (translates(symbol, position)) key = extend(key, symbol.word);
    }
    return key;
  }
};

}  // namespace detg

// The kinds of rule that the grammars have, and the fields that each kind adds to a Rule.
// A feature that needs such fields asks for them: `if (const auto* edge = EdgeRule::of(rule))`.
#pragma once

#include "search/grammar.h"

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
  kFragment = 8,        // a head with its nearest dependents, or all of them
  kPseudoFragment = 9,  // attaches a head's first dependent, keeping the source order
  kGlue = 10,           // attaches each of its other dependents in the same way
  kSwap = 11,           // two neighbouring spans change places
  kJoin = 12,           // two neighbouring spans keep their order
  kStart = 13,          // the start of the sentence, which has no words
  kAppend = 14,         // adds a span to a prefix of the sentence
  kShell = 15,          // further dependents, round a head that has some already
};

// Where a dependent's translation lies, seen from its head's.
enum Orientation : uint8_t { kLeftApart, kLeftAdjacent, kRightApart, kRightAdjacent, kDropped };

inline Orientation orientation_of(Side side, bool adjacent) {
  return static_cast<Orientation>(2 * side + adjacent);
}
inline Side side_of(Orientation orientation) { return static_cast<Side>(orientation / 2); }
inline bool is_adjacent(Orientation orientation) { return orientation % 2; }

// The target sides of rules that join two tails.
constexpr Symbol kSecondTailLeft[] = {Symbol::slot(1), Symbol::slot(0)};
constexpr Symbol kSecondTailRight[] = {Symbol::slot(0), Symbol::slot(1)};

// The base of a type that every rule of the kinds from kFirst to kLast has.
template <typename Type, RuleKind kFirst, RuleKind kLast>
struct RuleOfKinds : Rule {
  RuleOfKinds(RuleKind kind, int head) : Rule{kind, head} {}

  // Null if the rule is of another kind.
  static const Type* of(const Rule& rule) {
    return rule.kind >= kFirst && rule.kind <= kLast ? static_cast<const Type*>(&rule) : nullptr;
  }
};

// Translates consecutive source words, and has no slots.
struct PhraseRule : RuleOfKinds<PhraseRule, RuleKind::kWord, RuleKind::kPhrase> {
  using RuleOfKinds::RuleOfKinds;

  float count = 0;         // how often the pair was seen in training
  bool is_learnt = false;  // whether it is from a user's correction, and not from the table
  bool is_broken = false;  // whether its source words are not cohesive, in the span grammar
};

// Puts a dependent's translation beside its head's.
struct EdgeRule : RuleOfKinds<EdgeRule, RuleKind::kLexicalEdge, RuleKind::kPseudoEdge> {
  EdgeRule(RuleKind kind, int head, int dependent, Orientation orientation)
      : RuleOfKinds(kind, head), dependent(dependent), orientation(orientation) {}

  int dependent;
  Orientation orientation;
};

// Joins the translations of the source spans [first, middle) and [middle, end).
struct SpanRule : RuleOfKinds<SpanRule, RuleKind::kSwap, RuleKind::kAppend> {
  using RuleOfKinds::RuleOfKinds;

  int first = 0, middle = 0, end = 0;
};

// The name that traces and Python features see.
const char* name_of(RuleKind kind);
const char* name_of(Orientation orientation);

// The part of Grammar::describe that all grammars share: the kind, source, words and slots.
Step describe_rule(const Hypothesis& hypothesis);

}  // namespace detg

#include "grammar/rule_kinds.h"

namespace detg {

const char* name_of(RuleKind kind) {
  static constexpr const char* kNames[] = {"word",
                                           "deletion",
                                           "copy",
                                           "phrase",
                                           "lexical_edge",
                                           "general_head_edge",
                                           "general_dependent_edge",
                                           "pseudo_edge",
                                           "fragment",
                                           "pseudo_fragment",
                                           "glue",
                                           "swap",
                                           "join",
                                           "start",
                                           "append",
                                           "shell"};
  return kNames[static_cast<int>(kind)];
}

const char* name_of(Orientation orientation) {
  static constexpr const char* kNames[] = {"left_apart", "left_adjacent", "right_apart",
                                           "right_adjacent", "dropped"};
  return kNames[orientation];
}

Step describe_rule(const Hypothesis& hypothesis) {
  const Rule& rule = *hypothesis.rule;
  Step step;
  step.kind = name_of(rule.kind);
  step.head = rule.head;
  step.positions.assign(rule.source.begin(), rule.source.end());
  if (const PhraseRule* phrase = PhraseRule::of(rule)) {
    step.count = phrase->count;
    if (phrase->is_learnt) step.kind = "learnt";
  }
  step.origin = rule.origin.pair();
  for (const Symbol& symbol : rule.target) {
    if (symbol.is_slot()) {
      step.slots.emplace_back(length(step.words), hypothesis.tails[symbol.tail()]->rule->head);
    } else {
      step.words.push_back(symbol.word);
    }
  }
  return step;
}

}  // namespace detg

#include "grammar/edge_options.h"

namespace detg {
namespace {

constexpr int kAny = SentencePhrases::kNoWord;

bool allows(Orientation orientation, Placement placement, Adjacency adjacency) {
  if (orientation == kDropped) return placement == kDrop;
  return placement == placement_on(side_of(orientation), !is_adjacent(orientation)) ||
         (adjacency == Adjacency::kLoose && placement == placement_on(side_of(orientation), false));
}

void keep_better(const Rule*& kept, const Rule* rule) {
  if (rule && (!kept || rule->score > kept->score)) kept = rule;
}

}  // namespace

EdgeOptions::EdgeOptions(const RuleTable<EdgeEntry>& table, int rule_limit, Adjacency adjacency,
                         const SentencePhrases& phrases, const Tree& tree, int dependent,
                         Chart& chart, Arena& arena)
    : adjacency_(adjacency),
      phrases_(phrases),
      tree_(tree),
      dependent_(dependent),
      arena_(arena),
      fillers_(chart.translations(dependent)),
      filler_of_word_(phrases.words(dependent).size(), kAny),
      by_head_(1 + phrases.words(tree.heads[dependent]).size()) {
  for (int filler = 0; tree.is_leaf(dependent) && filler < length(fillers_); ++filler) {
    filler_of_word_[fillers_[filler]->grammar_state] = filler;
  }
  std::vector<Match> matches;
  for (const RuleKind form : kEdgeForms) {
    for (const EdgeEntry& entry : table.find(edge_key(tree, dependent, form), rule_limit)) {
      if (const auto found = match(entry, form, table.origin(entry))) matches.push_back(*found);
    }
  }
  const Side side = tree.side_of(dependent);
  for (const Orientation orientation :
       {orientation_of(side, false), orientation_of(side, true), kDropped}) {
    matches.push_back({make_rule(RuleKind::kPseudoEdge, orientation), kAny, kAny});
  }
  std::vector<Rule*> rules(matches.size());
  std::transform(matches.begin(), matches.end(), rules.begin(), [](Match m) { return m.rule; });
  chart.score(rules);
  for (const Match& each : matches) add(each);
  find_best_scores();
}

// Gives nothing for a rule that needs a word rule which this sentence does not have.
std::optional<EdgeOptions::Match> EdgeOptions::match(const EdgeEntry& entry, RuleKind form,
                                                     Origin origin) {
  Probabilities probabilities{entry.forward, entry.backward, 0, 0};
  const auto find_word = [&](int position, uint32_t word_rule) {
    const int word = phrases_.word_of(position, word_rule);
    for (const int index : {kLexicalForward, kLexicalBackward}) {
      if (word != kAny)
        probabilities[index] += phrases_.words(position)[word]->probabilities[index];
    }
    return word;
  };
  int head = kAny, filler = kAny;
  if (entry.head != kVariable) {
    head = find_word(tree_.heads[dependent_], entry.head);
    if (head == kAny) return {};
  }
  if (entry.dependent != kVariable) {
    const int word = find_word(dependent_, entry.dependent);
    if (word == kAny || filler_of_word_[word] == kAny) return {};
    filler = filler_of_word_[word];
  }
  EdgeRule* rule = make_rule(form, Orientation(entry.orientation));
  rule->probabilities = probabilities;
  rule->origin = origin;
  return Match{rule, head, filler};
}

EdgeRule* EdgeOptions::make_rule(RuleKind kind, Orientation orientation) {
  EdgeRule* rule = arena_.keep(EdgeRule(kind, tree_.heads[dependent_], dependent_, orientation));
  // Tail 0 is the head with the dependents so far, and tail 1 the new dependent.
  rule->target = {side_of(orientation) == kLeft ? kSecondTailLeft : kSecondTailRight, 2};
  return rule;
}

void EdgeOptions::add(const Match& match) {
  const auto [rule, head, filler] = match;
  for (int placement = 0; placement < kPlacements; ++placement) {
    if (!allows(rule->orientation, Placement(placement), adjacency_)) continue;
    RuleList& rule_list = by_head_[head + 1][placement];
    if (filler == kAny) {
      keep_better(rule_list.rule, rule);
    } else {
      rule_list.rules_by_filler.emplace_back(filler, rule);
    }
  }
}

bool EdgeOptions::fits(int filler, Placement placement) const {
  return (fillers_[filler]->rule->kind == RuleKind::kDeletion) == (placement == kDrop);
}

void EdgeOptions::find_best_scores() {
  for (int placement = 0; placement < kPlacements; ++placement) {
    int top = 0;
    while (top < length(fillers_) && !fits(top, Placement(placement))) ++top;
    if (top == length(fillers_)) continue;
    for (auto& rule_lists : by_head_) {
      RuleList& rule_list = rule_lists[placement];
      rule_list.best = by_head_[0][placement].best;
      if (rule_list.rule)
        rule_list.best = std::max(rule_list.best, rule_list.rule->score + fillers_[top]->score);
      for (const auto& [filler, rule] : rule_list.rules_by_filler) {
        rule_list.best = std::max(rule_list.best, rule->score + fillers_[filler]->score);
      }
    }
  }
}

Span<const Option> EdgeOptions::options(int head, Placement placement) {
  RuleList &general = by_head_[0][placement], &own = by_head_[head + 1][placement];
  RuleList& rule_list = own.rule || !own.rules_by_filler.empty() ? own : general;
  if (!rule_list.options.empty()) return rule_list.options;

  const Rule* for_any_filler = general.rule;
  keep_better(for_any_filler, own.rule);
  std::vector<const Rule*> rules(fillers_.size(), for_any_filler);
  for (const RuleList* source : {&general, &own}) {
    for (const auto& [filler, rule] : source->rules_by_filler) keep_better(rules[filler], rule);
  }
  rule_list.options.reserve(fillers_.size());
  for (int filler = 0; filler < length(fillers_); ++filler) {
    if (!rules[filler] || !fits(filler, placement)) continue;
    rule_list.options.push_back(
        {rules[filler]->score + fillers_[filler]->score, rules[filler], fillers_[filler]});
  }
  if (tree_.is_leaf(dependent_)) {  // otherwise all share one rule, and are sorted already
    std::stable_sort(rule_list.options.begin(), rule_list.options.end(),
                     [](const Option& a, const Option& b) { return a.score > b.score; });
  }
  return rule_list.options;
}

}  // namespace detg

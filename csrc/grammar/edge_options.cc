#include "grammar/edge_options.h"

namespace detg {
namespace {

constexpr int kAny = SentencePhrases::kNoWord;

bool allows(Orientation orientation, Placement placement) {
  if (orientation == kDropped) return placement == kDrop;
  return placement == placement_on(side_of(orientation), false) ||
         (placement == placement_on(side_of(orientation), true) && !is_adjacent(orientation));
}

void keep_better(const Rule*& kept, const Rule* rule) {
  if (rule && (!kept || rule->score > kept->score)) kept = rule;
}

}  // namespace

EdgeOptions::EdgeOptions(const RuleTable<EdgeEntry>& table, int rule_limit,
                         const SentencePhrases& phrases, const Tree& tree, int dependent,
                         Chart& chart, Arena& arena)
    : phrases_(phrases),
      tree_(tree),
      dependent_(dependent),
      chart_(chart),
      arena_(arena),
      fillers_(chart.translations(dependent)),
      filler_of_word_(phrases.words(dependent).size(), kAny),
      by_head_(1 + phrases.words(tree.heads[dependent]).size()) {
  for (int filler = 0; tree.is_leaf(dependent) && filler < length(fillers_); ++filler) {
    filler_of_word_[fillers_[filler]->grammar_state] = filler;
  }
  for (const RuleKind form : kEdgeForms) {
    for (const EdgeEntry& entry : table.find(edge_key(tree, dependent, form), rule_limit)) {
      load(entry, form, table.origin(entry));
    }
  }
  const Side side = tree.side_of(dependent);
  for (const Orientation orientation :
       {orientation_of(side, false), orientation_of(side, true), kDropped}) {
    add({RuleKind::kPseudoEdge, tree.heads[dependent], dependent, orientation}, kAny, kAny);
  }
  find_best_scores();
}

// Skips a rule that names a string which is not on offer.
void EdgeOptions::load(const EdgeEntry& entry, RuleKind form, Origin origin) {
  Rule rule{form, tree_.heads[dependent_], dependent_, Orientation(entry.orientation)};
  rule.probabilities = {entry.forward, entry.backward, 0, 0};
  rule.origin = origin;
  const auto match = [&](int position, uint32_t word_rule) {
    const int word = phrases_.word_of(position, word_rule);
    for (const int index : {kLexicalForward, kLexicalBackward}) {
      if (word != kAny)
        rule.probabilities[index] += phrases_.words(position)[word]->probabilities[index];
    }
    return word;
  };
  int head = kAny, filler = kAny;
  if (entry.head != kVariable) {
    head = match(rule.head, entry.head);
    if (head == kAny) return;
  }
  if (entry.dependent != kVariable) {
    const int word = match(dependent_, entry.dependent);
    if (word == kAny || filler_of_word_[word] == kAny) return;
    filler = filler_of_word_[word];
  }
  add(rule, head, filler);
}

void EdgeOptions::add(Rule rule, int head, int filler) {
  // Tail 0 is the head with the dependents so far, and tail 1 the new dependent.
  rule.target = {side_of(rule.orientation) == kLeft ? kSecondTailLeft : kSecondTailRight, 2};
  chart_.score(rule);
  const Rule* kept = arena_.keep(rule);
  for (int placement = 0; placement < kPlacements; ++placement) {
    if (!allows(rule.orientation, Placement(placement))) continue;
    Menu& menu = by_head_[head + 1][placement];
    if (filler == kAny) {
      keep_better(menu.rule, kept);
    } else {
      menu.rules_by_filler.emplace_back(filler, kept);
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
    for (auto& menus : by_head_) {
      Menu& menu = menus[placement];
      menu.best = by_head_[0][placement].best;
      if (menu.rule) menu.best = std::max(menu.best, menu.rule->score + fillers_[top]->score);
      for (const auto& [filler, rule] : menu.rules_by_filler) {
        menu.best = std::max(menu.best, rule->score + fillers_[filler]->score);
      }
    }
  }
}

Span<const Option> EdgeOptions::options(int head, Placement placement) {
  Menu &general = by_head_[0][placement], &own = by_head_[head + 1][placement];
  Menu& menu = own.rule || !own.rules_by_filler.empty() ? own : general;
  if (!menu.options.empty()) return menu.options;

  const Rule* for_any_filler = general.rule;
  keep_better(for_any_filler, own.rule);
  std::vector<const Rule*> rules(fillers_.size(), for_any_filler);
  for (const Menu* source : {&general, &own}) {
    for (const auto& [filler, rule] : source->rules_by_filler) keep_better(rules[filler], rule);
  }
  menu.options.reserve(fillers_.size());
  for (int filler = 0; filler < length(fillers_); ++filler) {
    if (!rules[filler] || !fits(filler, placement)) continue;
    menu.options.push_back(
        {rules[filler]->score + fillers_[filler]->score, rules[filler], fillers_[filler]});
  }
  if (tree_.is_leaf(dependent_)) {  // otherwise one rule serves all, and the order stands
    std::stable_sort(menu.options.begin(), menu.options.end(),
                     [](const Option& a, const Option& b) { return a.score > b.score; });
  }
  return menu.options;
}

}  // namespace detg

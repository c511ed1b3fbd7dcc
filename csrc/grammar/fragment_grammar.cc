#include "grammar/fragment_grammar.h"

#include <unordered_map>

#include "grammar/sentence_phrases.h"

namespace detg {
namespace {

// A node has many more pieces than whole fragments, so each gets this share of the rule limit.
constexpr int kRulesPerPieceRule = 5;

GrammarState state_of(Extent extent) { return GrammarState(extent.left) << 32 | extent.right; }
Extent extent_of(GrammarState state) { return {int(state >> 32), int(state & UINT32_MAX)}; }

class FragmentProposer : public Proposer {
 public:
  FragmentProposer(const FragmentTables& tables, const Sentence& sentence, int rule_limit,
                   Arena& arena)
      : tables_(tables),
        shell_size_(tables.shell_size ? (*tables.shell_size)[0] : 0),
        sentence_(sentence),
        tree_(sentence.tree),
        arena_(arena),
        phrases_(tables.phrases, sentence, rule_limit, SentencePhrases::kFixedSpans, {}, arena),
        matches_(tree_.size()),
        pseudo_rules_(tree_.size()) {
    for (int head = 0; head < tree_.size(); ++head) {
      if (!tree_.is_leaf(head)) match_pieces(head, rule_limit);
    }
  }

  std::vector<Rule*> lexical_rules() const override {
    std::vector<Rule*> rules = phrases_.all();
    for (const std::vector<Match>& matches : matches_) {
      for (const Match& match : matches)
        rules.insert(rules.end(), match.rules.begin(), match.rules.end());
    }
    return rules;
  }

  std::vector<int> plan(Chart& chart) override {
    std::vector<Rule*> rules = lexical_rules();
    for (int dependent = 0; dependent < tree_.size(); ++dependent) {
      if (dependent == tree_.root()) continue;
      for (const bool is_first : {false, true}) {
        Rule rule{is_first ? RuleKind::kPseudoFragment : RuleKind::kGlue, tree_.heads[dependent]};
        rule.target = {tree_.side_of(dependent) == kLeft ? kSecondTailLeft : kSecondTailRight, 2};
        rules.push_back(pseudo_rules_[dependent][is_first] = arena_.keep(rule));
      }
    }
    chart.score(rules);
    return tree_.bottom_up();
  }

  int stages(int node) const override { return 1 + tree_.dependent_count(node); }

  void propose(int node, int stage, Chart& chart) override {
    rule_lists_.clear();
    if (stage == 0) return start(node, chart);
    const Fragment fragment(tree_, node, shell_size_);
    for (const Hypotheses& group : chart.previous_stage()) {
      built_[group[0]->grammar_state] = group;
      const Extent core = extent_of(group[0]->grammar_state);
      for (const Side side : {kLeft, kRight}) {
        const Extent outer{core.left + (side == kLeft), core.right + (side == kRight)};
        if (!fragment.has(outer)) continue;
        const int dependent = tree_.dependents(node, side)[side == kLeft ? core.left : core.right];
        offer({pseudo_rules_[dependent][stage == 1]}, {group, chart.translations(dependent)}, outer,
              chart);
      }
    }
    for (const SentencePhrases::Phrase& phrase : phrases_.phrases(node)) {
      const Extent extent{phrase.span.dependents[kLeft], phrase.span.dependents[kRight]};
      if (extent.size() != stage || !fragment.has(extent)) continue;
      chart.offer(*phrase.rule, state_of(extent), future_cost(extent));
    }
    for (const Match& match : matches_[node]) {
      if (match.piece.outer.size() != stage) continue;
      std::vector<Hypotheses> tails;
      for (const int part : match.slots) {
        tails.push_back(part == node ? built_[state_of(match.piece.core)]
                                     : with_words(chart.translations(part)));
      }
      if (std::none_of(tails.begin(), tails.end(), [](Hypotheses t) { return t.empty(); })) {
        offer(match.rules, tails, match.piece.outer, chart);
      }
    }
  }

  Span<const Option> options(uint64_t rule_list) override { return rule_lists_[rule_list]; }

 private:
  // The rules of one form.
  struct Match {
    Piece piece;
    std::vector<int> slots{};  // the part that fills each
    std::vector<Rule*> rules{};
  };

  void match_pieces(int head, int rule_limit) {
    const Fragment fragment(tree_, head, shell_size_);
    const auto is_mark = [&](int part) { return sentence_.is_zone_mark(part); };
    for (const Piece& piece : fragment.pieces()) {
      // Only the pseudo rule is sure to keep a zone between its marks.
      const std::vector<int> all = fragment.parts({{}, piece.outer});
      if (std::any_of(all.begin(), all.end(), is_mark)) continue;
      const bool is_whole = !piece.is_shell() && piece.outer.size() == fragment.whole.size();
      const int limit = is_whole ? rule_limit : 1 + (rule_limit - 1) / kRulesPerPieceRule;
      const std::vector<int> parts = fragment.parts(piece);
      for (const FragmentForm& form :
           fragment_forms(tree_, head, parts, piece.is_shell(), tables_.open)) {
        match(tables_.fragments.find(form.key, limit), head, piece, parts, form.slots);
      }
    }
  }

  void match(Span<const PhraseEntry> entries, int head, const Piece& piece,
             const std::vector<int>& parts, unsigned slots) {
    if (entries.empty()) return;
    Match match{piece};
    std::vector<int> source;
    for (int k = 0; k < length(parts); ++k) {
      (slots >> k & 1 ? match.slots : source).push_back(parts[k]);
    }
    Rule rule{piece.is_shell() ? RuleKind::kShell : RuleKind::kFragment, head};
    rule.source = arena_.copy(source);
    for (const PhraseEntry& entry : entries) {
      rule.probabilities = entry.probabilities;
      rule.target = instantiate(tables_.fragments.target(entry), parts, arena_);
      rule.origin = tables_.fragments.origin(entry);
      if (sentence_.permits(rule)) match.rules.push_back(arena_.keep(rule));
    }
    if (!match.rules.empty()) matches_[head].push_back(std::move(match));
  }

  void start(int node, Chart& chart) {
    built_.clear();
    for (const Side side : {kLeft, kRight}) {
      const std::vector<int>& dependents = tree_.dependents(node, side);
      rest_[side].assign(dependents.size() + 1, 0);
      for (int k = length(dependents); k--;) {
        rest_[side][k] = rest_[side][k + 1] + chart.translations(dependents[k])[0]->score;
      }
    }
    for (Rule* rule : phrases_.words(node)) {
      // A deletion must not recombine with a word: only the word may fill a slot.
      chart.offer(*rule, rule->target.empty(), 0);
    }
  }

  // The best scores of the dependents that are still to come.
  double future_cost(Extent extent) const {
    return rest_[kLeft][extent.left] + rest_[kRight][extent.right];
  }

  void offer(const std::vector<Rule*>& rules, const std::vector<Hypotheses>& tails, Extent outer,
             Chart& chart) {
    std::vector<Option> rule_list;
    for (Rule* rule : rules) {
      rule_list.push_back({rule->score + chart.estimate(*rule), rule, nullptr});
    }
    std::stable_sort(rule_list.begin(), rule_list.end(),
                     [](const Option& a, const Option& b) { return a.score > b.score; });
    chart.offer(Cube{rule_lists_.size(), rule_list[0].score, arena_.copy(tails), state_of(outer),
                     future_cost(outer)});
    rule_lists_.push_back(std::move(rule_list));
  }

  Hypotheses with_words(Hypotheses all) {
    std::vector<const Hypothesis*> kept;
    std::copy_if(all.begin(), all.end(), std::back_inserter(kept),
                 [](const Hypothesis* each) { return each->rule->kind != RuleKind::kDeletion; });
    return arena_.copy(kept);
  }

  const FragmentTables& tables_;
  const int shell_size_;
  const Sentence& sentence_;
  const Tree& tree_;
  Arena& arena_;
  const SentencePhrases phrases_;
  std::vector<std::vector<Match>> matches_;
  // By the dependent that they attach, and by whether it is the head's first.
  std::vector<std::array<Rule*, 2>> pseudo_rules_;

  // These belong to the current node and stage.
  std::unordered_map<GrammarState, Hypotheses> built_;  // by extent
  std::vector<double> rest_[2];
  std::vector<std::vector<Option>> rule_lists_;
};

}  // namespace

std::unique_ptr<Proposer> FragmentGrammar::prepare(const Sentence& sentence, int rule_limit,
                                                   Arena& arena) const {
  return std::make_unique<FragmentProposer>(tables_, sentence, rule_limit, arena);
}

std::optional<Step> FragmentGrammar::describe(const Hypothesis& hypothesis) const {
  return describe_rule(hypothesis);
}

}  // namespace detg

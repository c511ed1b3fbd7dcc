#include "grammar/fragment_grammar.h"

#include "grammar/sentence_phrases.h"

namespace detg {
namespace {

class FragmentProposer : public Proposer {
 public:
  FragmentProposer(const PhraseTable& words, const PhraseTable& fragments,
                   const OpenClasses& open_classes, const Sentence& sentence, int rule_limit,
                   Arena& arena)
      : sentence_(sentence),
        tree_(sentence.tree),
        arena_(arena),
        words_(words, sentence, rule_limit, SentencePhrases::kFixedSpans, {}, arena),
        matches_(tree_.size()),
        pseudo_rules_(tree_.size()) {
    for (int head = 0; head < tree_.size(); ++head) {
      if (tree_.is_leaf(head)) continue;
      const std::vector<int> parts = tree_.fragment(head);
      // Only the pseudo rule is sure to keep a zone between its marks.
      const auto is_mark = [&](int part) { return sentence.is_zone_mark(part); };
      if (std::any_of(parts.begin(), parts.end(), is_mark)) continue;
      for (const FragmentForm& form : fragment_forms(tree_, head, parts, open_classes)) {
        match(fragments, fragments.find(form.key, rule_limit), head, parts, form.slots);
      }
    }
  }

  std::vector<Rule*> lexical_rules() const override {
    std::vector<Rule*> rules = words_.all();
    for (const std::vector<Match>& matches : matches_) {
      for (const Match& match : matches)
        rules.insert(rules.end(), match.rules.begin(), match.rules.end());
    }
    return rules;
  }

  std::vector<int> plan(Chart& chart) override {
    std::vector<Rule*> rules = lexical_rules();
    for (int node = 0; node < tree_.size(); ++node) {
      for (int stage = 1; stage < stages(node); ++stage) {
        const auto [side, dependent] = attached_at(node, stage);
        Rule rule{stage == 1 ? RuleKind::kPseudoFragment : RuleKind::kGlue, node};
        rule.target = {side == kLeft ? kSecondTailLeft : kSecondTailRight, 2};
        rules.push_back(pseudo_rules_[dependent] = arena_.keep(rule));
      }
    }
    chart.score(rules);
    return tree_.bottom_up();
  }

  int stages(int node) const override { return 1 + tree_.dependent_count(node); }

  void propose(int node, int stage, Chart& chart) override {
    rule_lists_.clear();
    if (stage == 0) {
      for (Rule* rule : words_.words(node)) {
        // A deletion must not recombine with a word: only the word may fill a slot.
        chart.offer(*rule, rule->target.empty(), 0);
      }
      return;
    }
    if (stage == 1) head_words_ = chart.previous_stage()[0];
    const int dependent = attached_at(node, stage).second;
    offer({pseudo_rules_[dependent]}, {chart.previous_stage()[0], chart.translations(dependent)},
          chart);
    if (stage + 1 < stages(node)) return;
    for (const Match& match : matches_[node]) {
      std::vector<Hypotheses> tails;
      for (const int part : match.slots) {
        tails.push_back(part == node ? head_words_ : with_words(chart.translations(part)));
      }
      if (std::none_of(tails.begin(), tails.end(), [](Hypotheses t) { return t.empty(); })) {
        offer(match.rules, tails, chart);
      }
    }
  }

  Span<const Option> options(uint64_t rule_list) override { return rule_lists_[rule_list]; }

 private:
  // The rules of one form.
  struct Match {
    std::vector<int> slots;  // the part that fills each
    std::vector<Rule*> rules;
  };

  void match(const PhraseTable& table, Span<const PhraseEntry> entries, int head,
             const std::vector<int>& parts, unsigned slots) {
    Match match;
    std::vector<int> source;
    unsigned required = 0;  // the parts that no rule may drop
    for (int k = 0; k < length(parts); ++k) {
      (slots >> k & 1 ? match.slots : source).push_back(parts[k]);
      required |= !words_.may_delete(parts[k]) << k;
    }
    Rule rule{RuleKind::kFragment, head};
    rule.source = arena_.copy(source);
    for (const PhraseEntry& entry : entries) {
      unsigned translated = 0;
      for (const TargetWord word : table.target(entry)) translated |= word.links;
      if (required & ~translated) continue;
      rule.probabilities = entry.probabilities;
      rule.target = instantiate(table.target(entry), parts, arena_);
      rule.origin = table.origin(entry);
      if (sentence_.permits(rule)) match.rules.push_back(arena_.keep(rule));
    }
    if (!match.rules.empty()) matches_[head].push_back(std::move(match));
  }

  // The dependent that the pseudo rule attaches at a stage. The right dependents come first, then
  // the left ones, both outward from the head.
  std::pair<Side, int> attached_at(int node, int stage) const {
    const int on_right = length(tree_.dependents(node, kRight));
    const Side side = stage <= on_right ? kRight : kLeft;
    return {side, tree_.dependents(node, side)[stage - 1 - (side == kLeft ? on_right : 0)]};
  }

  void offer(const std::vector<Rule*>& rules, const std::vector<Hypotheses>& tails, Chart& chart) {
    std::vector<Option> rule_list;
    for (Rule* rule : rules) {
      rule_list.push_back({rule->score + chart.estimate(*rule), rule, nullptr});
    }
    std::stable_sort(rule_list.begin(), rule_list.end(),
                     [](const Option& a, const Option& b) { return a.score > b.score; });
    chart.offer(Cube{rule_lists_.size(), rule_list[0].score, arena_.copy(tails), 0, 0});
    rule_lists_.push_back(std::move(rule_list));
  }

  Hypotheses with_words(Hypotheses all) {
    std::vector<const Hypothesis*> kept;
    std::copy_if(all.begin(), all.end(), std::back_inserter(kept),
                 [](const Hypothesis* each) { return each->rule->kind != RuleKind::kDeletion; });
    return arena_.copy(kept);
  }

  const Sentence& sentence_;
  const Tree& tree_;
  Arena& arena_;
  const SentencePhrases words_;
  std::vector<std::vector<Match>> matches_;
  std::vector<Rule*> pseudo_rules_;  // by the dependent that they attach

  // These belong to the current node and stage.
  Hypotheses head_words_;
  std::vector<std::vector<Option>> rule_lists_;
};

}  // namespace

std::unique_ptr<Proposer> FragmentGrammar::prepare(const Sentence& sentence, int rule_limit,
                                                   Arena& arena) const {
  return std::make_unique<FragmentProposer>(words_, fragments_, open_classes_, sentence, rule_limit,
                                            arena);
}

std::optional<Step> FragmentGrammar::describe(const Hypothesis& hypothesis) const {
  return describe_rule(hypothesis);
}

}  // namespace detg

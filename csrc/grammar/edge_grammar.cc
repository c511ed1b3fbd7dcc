#include "grammar/edge_grammar.h"

#include <cstring>

namespace detg {
namespace {

// The most source words, besides the head, that a dependent may cross to change side. No feature
// of this grammar looks at distance, so without a limit modifiers drift into other clauses.
constexpr int kMaxCrossing = 10;

// Which of a node's dependents a hypothesis covers. This is the grammar state.
struct Coverage {
  // One side of the head. Dependents are numbered outward from the head.
  struct Flank {
    uint16_t next : 14;     // the nearest one that is not covered
    uint16_t occupied : 1;  // whether the target side has a dependent yet
    // Keeping a left dependent left and a right one right gives the same string in either order.
    // So that only one order is tried, the first closes the right flank until a dependent changes
    // side.
    uint16_t closed : 1;
  };

  int32_t head;  // the word rule that the edges must agree on
  Flank flanks[2];

  GrammarState pack() const {
    GrammarState state;
    std::memcpy(&state, this, sizeof state);
    return state;
  }

  static Coverage unpack(GrammarState state) {
    Coverage coverage;
    std::memcpy(&coverage, &state, sizeof state);
    return coverage;
  }

  // The coverage after attaching the next dependent from a source side.
  Coverage after(int side, Placement placement) const {
    Coverage result = *this;
    ++result.flanks[side].next;
    const int target_side = placement == kDrop ? side : placement / 2;
    if (placement != kDrop) result.flanks[target_side].occupied = true;
    result.flanks[kRight].closed = side == kLeft && target_side == kLeft;
    return result;
  }

  Placement placement(int side) const { return placement_on(side, flanks[side].occupied); }
};

static_assert(sizeof(Coverage) == sizeof(GrammarState) && kMaxSentenceWords < 1 << 14);

// The word rules that this sentence's lexical edge rules are made of.
std::vector<std::vector<StoredPhrase>> words_of_edges(const EdgeTable& table,
                                                      const PhraseTable& words, const Tree& tree,
                                                      int rule_limit) {
  std::vector<std::vector<StoredPhrase>> entries(tree.size());
  for (int dependent = 0; dependent < tree.size(); ++dependent) {
    if (dependent == tree.root()) continue;
    const Key key = edge_key(tree, dependent, RuleKind::kLexicalEdge);
    for (const EdgeEntry& entry : table.find(key, rule_limit)) {
      entries[tree.heads[dependent]].push_back(words.phrase(entry.head));
      if (entry.dependent != kVariable) entries[dependent].push_back(words.phrase(entry.dependent));
    }
  }
  return entries;
}

class EdgeProposer : public Proposer {
 public:
  EdgeProposer(const PhraseTable& phrases, const RuleTable<EdgeEntry>& edges, Adjacency adjacency,
               const Sentence& sentence, int rule_limit, Arena& arena)
      : table_(edges),
        adjacency_(adjacency),
        sentence_(sentence),
        tree_(sentence.tree),
        punctuation_(sentence.columns.punctuation),
        rule_limit_(rule_limit),
        arena_(arena),
        phrases_(phrases, sentence, rule_limit, SentencePhrases::kFixedSpans,
                 words_of_edges(edges, phrases, tree_, rule_limit), arena) {}

  std::vector<Rule*> lexical_rules() const override { return phrases_.all(); }

  std::vector<int> plan(Chart& chart) override {
    chart.score(lexical_rules());
    return tree_.bottom_up();
  }

  int stages(int node) const override { return 1 + tree_.dependent_count(node); }

  void propose(int node, int stage, Chart& chart) override {
    rule_lists_.clear();
    last_stage_ = stage + 1 == stages(node);
    if (stage == 0) start(node, chart);
    for (const SentencePhrases::Phrase& phrase : phrases_.phrases(node)) {
      const auto [left, right] = phrase.span.dependents;
      if (left + right != stage) continue;
      Coverage coverage{phrase.head_word, {}};
      for (const Side side : {kLeft, kRight}) {
        Coverage::Flank& flank = coverage.flanks[side];
        flank.next = phrase.span.dependents[side];
        flank.occupied = flank.next && adjacency_ == Adjacency::kStrict;
      }
      chart.offer(*phrase.rule, state_of(coverage), future_cost(coverage));
    }
    for (const Hypotheses& group : chart.previous_stage()) extend(group, chart);
  }

  Span<const Option> options(uint64_t rule_list) override {
    const auto [edge, head, placement] = rule_lists_[rule_list];
    return edge->options(head, placement);
  }

 private:
  void start(int node, Chart& chart) {
    for (const Side side : {kLeft, kRight}) {
      edges_[side].clear();
      bulk_[side] = {0};
      for (const int dependent : tree_.dependents(node, side)) {
        edges_[side].emplace_back(table_, rule_limit_, adjacency_, phrases_, tree_, dependent,
                                  chart, arena_);
        const int bulk = punctuation_[dependent] ? kMaxCrossing + 1 : tree_.subtree_size(dependent);
        bulk_[side].push_back(bulk_[side].back() + bulk);
      }
    }
    for (int word = 0; word < length(phrases_.words(node)); ++word) {
      Rule& rule = *phrases_.words(node)[word];
      const Coverage coverage{word, {}};
      chart.offer(rule, tree_.is_leaf(node) ? word : coverage.pack(), future_cost(coverage));
    }
  }

  void extend(const Hypotheses& group, Chart& chart) {
    const Coverage coverage = Coverage::unpack(group[0]->grammar_state);
    for (const Side side : {kLeft, kRight}) {
      const Coverage::Flank flank = coverage.flanks[side];
      if (flank.next == length(edges_[side])) continue;
      EdgeOptions& edge = edges_[side][flank.next];
      const auto attach = [&](Placement placement) {
        const double best = edge.best(coverage.head, placement);
        if (best == kImpossible) return;
        const Coverage result = coverage.after(side, placement);
        const double rest = future_cost(result);
        if (rest == kImpossible) return;
        chart.offer(Cube{rule_lists_.size(), best, {&group, 1}, state_of(result), rest});
        rule_lists_.emplace_back(&edge, coverage.head, placement);
      };
      if (may_swap(coverage, side, flank.next)) attach(coverage.placement(1 - side));
      if (flank.closed) continue;
      attach(coverage.placement(side));
      attach(kDrop);
    }
  }

  // A dependent that changes side crosses all that is attached by the time its turn comes.
  bool may_swap(const Coverage& coverage, int side, int index) const {
    const int crossed = bulk_[side][index] + bulk_[1 - side][coverage.flanks[1 - side].next];
    const int dependent = edges_[side][index].dependent();
    return crossed <= kMaxCrossing && !punctuation_[dependent] &&
           !sentence_.is_zone_mark(tree_.heads[dependent]);
  }

  // The sum of the uncovered dependents' best options, each taken alone.
  double future_cost(const Coverage& coverage) const {
    double total = 0, best_swap_loss = kImpossible;
    for (const Side side : {kLeft, kRight}) {
      const Coverage::Flank flank = coverage.flanks[side];
      for (int index = flank.next; index < length(edges_[side]); ++index) {
        const EdgeOptions& edge = edges_[side][index];
        const double swap = may_swap(coverage, side, index)
                                ? edge.best(coverage.head, coverage.placement(1 - side))
                                : kImpossible;
        const double best = std::max({swap, edge.best(coverage.head, coverage.placement(side)),
                                      edge.best(coverage.head, kDrop)});
        total += best;
        if (side == kLeft || index == flank.next) {
          best_swap_loss = std::max(best_swap_loss, swap - best);
        }
      }
    }
    const Coverage::Flank right = coverage.flanks[kRight];
    const bool must_swap = right.closed && right.next < length(edges_[kRight]);
    return must_swap ? total + best_swap_loss : total;
  }

  // A finished node keeps no state, so that its translations can recombine.
  GrammarState state_of(const Coverage& coverage) const {
    return last_stage_ ? 0 : coverage.pack();
  }

  const RuleTable<EdgeEntry>& table_;
  const Adjacency adjacency_;
  const Sentence& sentence_;
  const Tree& tree_;
  const Span<const bool> punctuation_;
  const int rule_limit_;
  Arena& arena_;
  const SentencePhrases phrases_;

  // These belong to the current node and stage.
  std::vector<EdgeOptions> edges_[2];
  std::vector<int> bulk_[2];  // running totals of words; punctuation counts as too many to cross
  std::vector<std::tuple<EdgeOptions*, int, Placement>> rule_lists_;
  bool last_stage_ = false;
};

}  // namespace

std::unique_ptr<Proposer> EdgeGrammar::prepare(const Sentence& sentence, int rule_limit,
                                               Arena& arena) const {
  return std::make_unique<EdgeProposer>(phrases_, edges_, adjacency_, sentence, rule_limit, arena);
}

std::optional<Step> EdgeGrammar::describe(const Hypothesis& hypothesis) const {
  Step step = describe_rule(hypothesis);
  if (const EdgeRule* edge = EdgeRule::of(*hypothesis.rule)) {
    step.positions = {edge->head, edge->dependent};
    step.orientation = name_of(edge->orientation);
  }
  return step;
}

}  // namespace detg

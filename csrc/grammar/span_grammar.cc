#include "grammar/span_grammar.h"

#include <numeric>

#include "base/key_map.h"
#include "corpus/cohesion.h"
#include "grammar/sentence_phrases.h"

namespace detg {
namespace {

constexpr size_t kSwapsPerWord = 2;
constexpr size_t kUsualSwapsPerWord = 64;  // that there are to choose from
// A cell with phrases gets the whole beam, since only their neighbours can tell which is best.
constexpr Share kPhraseCellShare{1, 0.2}, kInnerCellShare{0.3, 0.2};
// Of a cell's phrases, this share of the rule limit is scored in context, or else this many.
constexpr double kTriedShare = 0.4;
constexpr int kMinTried = 20;

SpanRule make_rule(RuleKind kind, Span<const Symbol> target) {
  SpanRule rule(kind, 0);
  rule.target = target;
  rule.is_start = kind == RuleKind::kStart;
  rule.is_prefix = rule.is_start || kind == RuleKind::kAppend;
  return rule;
}

SpanRule placed(SpanRule rule, int first, int middle, int end) {
  std::tie(rule.head, rule.first, rule.middle, rule.end) = std::tuple(first, first, middle, end);
  return rule;
}

class SpanProposer : public Proposer {
 public:
  template <typename Table>
  SpanProposer(const Table& table, const Sentence& sentence, int rule_limit, Arena& arena)
      : sentence_(sentence),
        size_(sentence.tree.size()),
        tried_(std::max(kMinTried, static_cast<int>(rule_limit * kTriedShare))),
        arena_(arena),
        cohesion_(sentence.tree),
        phrases_(table, sentence, rule_limit, SentencePhrases::kAnySpan, {}, arena),
        blocks_by_end_(size_ + 1) {}

  std::vector<Rule*> lexical_rules() const override { return phrases_.all(); }

  std::vector<int> plan(Chart& chart) override {
    add_phrases();
    std::vector<Rule*> rules = lexical_rules();
    rules.insert(rules.end(), {&start_, &append_, &join_, &single_block_});
    chart.score(rules);
    for (SpanRule* swap : best_swaps(chart)) block(swap->first, swap->end).swaps.push_back(swap);
    for (std::vector<int>& blocks : blocks_by_end_) {
      std::sort(blocks.begin(), blocks.end(),
                [&](int a, int b) { return cells_[a].first > cells_[b].first; });
    }
    for (int end = 0; end <= size_; ++end) prefixes_.push_back(add_cell(kPrefix, 0, end));
    // Planning a run adds the shorter ones that it is made of, but no more blocks.
    for (int number = 0, blocks = length(cells_); number < blocks; ++number) {
      for (const SpanRule* swap : std::vector(cells_[number].swaps)) {
        plan_run(swap->first, swap->middle);
        plan_run(swap->middle, swap->end);
      }
    }
    std::vector<int> order(cells_.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int a, int b) {
      const auto rank = [](const Cell& cell) {
        return std::tuple(cell.sort == kPrefix, cell.end - cell.first, cell.sort, cell.first);
      };
      return rank(cells_[a]) < rank(cells_[b]);
    });
    return order;
  }

  int stages(int) const override { return 1; }
  Share share(int node) const override {
    if (cells_[node].sort == kPrefix) return {};
    return cells_[node].phrases.empty() ? kInnerCellShare : kPhraseCellShare;
  }

  void propose(int node, int, Chart& chart) override {
    rule_lists_.clear();
    const Cell& cell = cells_[node];
    if (cell.sort == kBlock) {
      offer_phrases(cell, chart);
      for (const SpanRule* swap : cell.swaps) {
        offer(swap, {run(swap->first, swap->middle), run(swap->middle, swap->end)}, chart);
      }
      return;
    }
    if (!cell.end) chart.offer(*step(start_, cell, 0), 0, 0);
    for (const int last : blocks_by_end_[cell.end]) {
      const int middle = cells_[last].first;
      if (cell.sort == kPrefix) {
        offer(step(append_, cell, middle), {prefixes_[middle], last}, chart);
      } else if (middle > cell.first) {
        offer(step(join_, cell, middle), {run(cell.first, middle), last}, chart);
      } else if (middle == cell.first) {
        offer(step(single_block_, cell, middle), {last}, chart);
      }
    }
  }

  Span<const Option> options(uint64_t rule_list) override { return {&rule_lists_[rule_list], 1}; }

 private:
  enum Sort { kBlock, kRun, kPrefix };

  struct Cell {
    Sort sort;
    int first, end;
    std::vector<Rule*> phrases{};
    std::vector<SpanRule*> swaps{};
  };

  int add_cell(Sort sort, int first, int end) {
    cells_.push_back({sort, first, end});
    numbers_[key_of(sort, first, end)] = length(cells_) - 1;
    return length(cells_) - 1;
  }

  Cell& block(int first, int end) {
    if (const int* known = numbers_.find(key_of(kBlock, first, end))) return cells_[*known];
    blocks_by_end_[end].push_back(add_cell(kBlock, first, end));
    return cells_.back();
  }

  int run(int first, int end) const {
    return *numbers_.find(key_of(end - first == 1 ? kBlock : kRun, first, end));
  }

  void plan_run(int first, int end) {
    for (; end - first > 1 && !numbers_.find(key_of(kRun, first, end)); --end) {
      add_cell(kRun, first, end);
    }
  }

  void add_phrases() {
    for (int first = 0; first < size_; ++first) {
      block(first, first + 1).phrases = phrases_.words(first);
      for (const SentencePhrases::Phrase& phrase : phrases_.phrases(first)) {
        phrase.rule->is_broken = !cohesion_.holds(first, phrase.span.last + 1);
        block(first, phrase.span.last + 1).phrases.push_back(phrase.rule);
      }
    }
  }

  std::vector<SpanRule*> best_swaps(Chart& chart) {
    const SpanRule any_swap = make_rule(RuleKind::kSwap, {kSecondTailLeft, 2});
    std::vector<SpanRule> swaps;
    swaps.reserve(kUsualSwapsPerWord * size_);
    for (int first = 0; first < size_; ++first) {
      for (int end = first + 2; end <= std::min(size_, first + Cohesion::kMaxWords); ++end) {
        for (int middle = first + 1; middle < end; ++middle) {
          if (!cohesion_.holds(first, middle) || !cohesion_.holds(middle, end)) continue;
          if (!sentence_.is_balanced(first, middle) || !sentence_.is_balanced(middle, end))
            continue;
          swaps.push_back(placed(any_swap, first, middle, end));
        }
      }
    }
    std::vector<Rule*> best;
    for (Rule& swap : swaps) best.push_back(&swap);
    chart.score(best);
    const size_t count = std::min(best.size(), kSwapsPerWord * size_);
    std::partial_sort(best.begin(), best.begin() + count, best.end(), [](Rule* a, Rule* b) {
      return a->score != b->score ? a->score > b->score : a < b;
    });
    std::vector<SpanRule*> kept;
    for (size_t k = 0; k < count; ++k) kept.push_back(arena_.keep(*SpanRule::of(*best[k])));
    return kept;
  }

  // The best phrases bypass cube pruning, because an estimate is too rough to compare with the
  // scores of whole hypotheses.
  void offer_phrases(const Cell& cell, Chart& chart) {
    std::vector<std::pair<double, int>> ranked;
    for (Rule* rule : cell.phrases) {
      const double estimate = length(cell.phrases) > tried_ ? chart.estimate(*rule) : 0;
      ranked.emplace_back(-rule->score - estimate, length(ranked));
    }
    std::sort(ranked.begin(), ranked.end());
    ranked.resize(std::min(length(ranked), tried_));
    for (const auto& [cost, index] : ranked) chart.offer(*cell.phrases[index], 0, 0);
  }

  const Rule* step(const SpanRule& scored, const Cell& cell, int middle) {
    return arena_.keep(placed(scored, cell.first, middle, cell.end));
  }

  void offer(const Rule* rule, std::initializer_list<int> cells, Chart& chart) {
    const Span<Hypotheses> tails = arena_.make<Hypotheses>(cells.size());
    std::transform(cells.begin(), cells.end(), tails.begin(),
                   [&](int cell) { return chart.translations(cell); });
    chart.offer(Cube{rule_lists_.size(), rule->score, tails, 0, 0});
    rule_lists_.push_back({rule->score, rule, nullptr});
  }

  const Sentence& sentence_;
  const int size_, tried_;
  Arena& arena_;
  const Cohesion cohesion_;
  const SentencePhrases phrases_;
  // The rules that keep the order are scored once, and have the same values wherever they apply.
  SpanRule start_ = make_rule(RuleKind::kStart, {});
  SpanRule append_ = make_rule(RuleKind::kAppend, {kSecondTailRight, 2});
  SpanRule join_ = make_rule(RuleKind::kJoin, {kSecondTailRight, 2});
  SpanRule single_block_ = make_rule(RuleKind::kJoin, {kSecondTailRight, 1});
  std::vector<Cell> cells_;
  KeyMap<int> numbers_;
  std::vector<std::vector<int>> blocks_by_end_;
  std::vector<int> prefixes_;       // the runs from the start of the sentence, by their end
  std::vector<Option> rule_lists_;  // of the current cell
};

}  // namespace

std::unique_ptr<Proposer> SpanGrammar::prepare(const Sentence& sentence, int rule_limit,
                                               Arena& arena) const {
  return std::visit(
      [&](const auto& table) {
        return std::make_unique<SpanProposer>(table, sentence, rule_limit, arena);
      },
      phrases_);
}

std::optional<Step> SpanGrammar::describe(const Hypothesis& hypothesis) const {
  Step step = describe_rule(hypothesis);
  if (const SpanRule* rule = SpanRule::of(*hypothesis.rule)) {
    // The start of the sentence, and a rule whose first span is empty, decide nothing.
    if (rule->first == rule->middle) return {};
    step.slots.clear();
    step.bounds = {rule->first, rule->middle, rule->end};
  }
  return step;
}

}  // namespace detg

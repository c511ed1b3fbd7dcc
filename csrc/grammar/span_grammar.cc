#include "grammar/span_grammar.h"

#include <numeric>

#include "base/key_map.h"
#include "corpus/cohesion.h"
#include "grammar/sentence_phrases.h"

namespace detg {
namespace {

constexpr size_t kSwapsPerWord = 2;
constexpr double kInnerEffort = 0.2;  // of the search limits, for all but the sentence's own run
constexpr double kTriedShare = 0.4;   // of the rule limit: the phrases that context gets to score

class SpanProposer : public Proposer {
 public:
  SpanProposer(const PhraseTable& table, const Sentence& sentence, int rule_limit, Arena& arena)
      : size_(sentence.tree.size()),
        tried_(std::max(1, static_cast<int>(rule_limit * kTriedShare))),
        arena_(arena),
        cohesion_(sentence.tree),
        phrases_(table, sentence, rule_limit, SentencePhrases::kAnySpan, {}, arena),
        blocks_by_end_(size_ + 1) {}

  std::vector<const Rule*> lexical_rules() const override { return phrases_.all(); }

  std::vector<int> plan(Chart& chart) override {
    join_.target = {kSecondTailRight, 2};
    chart.score(join_);
    add_phrases();
    for (Rule* swap : best_swaps(chart)) block(swap->first, swap->end).swaps.push_back(swap);
    for (std::vector<int>& blocks : blocks_by_end_) {
      std::sort(blocks.begin(), blocks.end(),
                [&](int a, int b) { return cells_[a].first > cells_[b].first; });
    }
    for (int end = 0; end <= size_; ++end) openings_.push_back(add_cell(kOpening, 0, end));
    // Planning a run adds the shorter ones that it is made of, but no more blocks.
    for (int number = 0, blocks = length(cells_); number < blocks; ++number) {
      for (const Rule* swap : std::vector(cells_[number].swaps)) {
        plan_run(swap->first, swap->middle);
        plan_run(swap->middle, swap->end);
      }
    }
    std::vector<int> order(cells_.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int a, int b) {
      const auto rank = [](const Cell& cell) {
        return std::tuple(cell.sort == kOpening, cell.end - cell.first, cell.sort, cell.first);
      };
      return rank(cells_[a]) < rank(cells_[b]);
    });
    return order;
  }

  int stages(int) const override { return 1; }
  double effort(int node) const override {
    return cells_[node].sort == kOpening ? 1 : kInnerEffort;
  }

  void propose(int node, int, Chart& chart) override {
    menus_.clear();
    const Cell& cell = cells_[node];
    if (cell.sort == kBlock) {
      offer_phrases(cell, chart);
      for (const Rule* swap : cell.swaps) {
        offer(swap, {run(swap->first, swap->middle), run(swap->middle, swap->end)}, chart);
      }
      return;
    }
    if (!cell.end) chart.offer(*step(RuleKind::kStart, cell, 0, {}), 0, 0);
    for (const int last : blocks_by_end_[cell.end]) {
      const int middle = cells_[last].first;
      if (cell.sort == kOpening) {
        offer(step(RuleKind::kAppend, cell, middle, join_.target), {openings_[middle], last},
              chart);
      } else if (middle > cell.first) {
        offer(step(RuleKind::kJoin, cell, middle, join_.target), {run(cell.first, middle), last},
              chart);
      } else if (middle == cell.first) {
        offer(step(RuleKind::kJoin, cell, middle, {kSecondTailRight, 1}), {last}, chart);
      }
    }
  }

  Span<const Option> options(uint64_t menu) override { return {&menus_[menu], 1}; }

 private:
  enum Sort { kBlock, kRun, kOpening };

  struct Cell {
    Sort sort;
    int first, end;
    std::vector<Rule*> phrases{}, swaps{};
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

  std::vector<Rule*> best_swaps(Chart& chart) {
    std::vector<Rule> swaps;
    for (int first = 0; first < size_; ++first) {
      for (int end = first + 2; end <= std::min(size_, first + Cohesion::kMaxWords); ++end) {
        for (int middle = first + 1; middle < end; ++middle) {
          if (!cohesion_.holds(first, middle) || !cohesion_.holds(middle, end)) continue;
          Rule& swap = swaps.emplace_back(Rule{RuleKind::kSwap, first});
          std::tie(swap.first, swap.middle, swap.end) = std::tuple(first, middle, end);
          swap.target = {kSecondTailLeft, 2};
          chart.score(swap);
        }
      }
    }
    std::vector<Rule*> best;
    for (Rule& swap : swaps) best.push_back(&swap);
    const size_t count = std::min(best.size(), kSwapsPerWord * size_);
    std::partial_sort(best.begin(), best.begin() + count, best.end(), [](Rule* a, Rule* b) {
      return a->score != b->score ? a->score > b->score : a < b;
    });
    best.resize(count);
    for (Rule*& swap : best) swap = arena_.keep(*swap);
    return best;
  }

  // These are all tried: an estimate is too rough to set against the scores of whole hypotheses.
  void offer_phrases(const Cell& cell, Chart& chart) {
    std::vector<std::pair<double, int>> ranked;
    for (Rule* rule : cell.phrases) {
      chart.score(*rule);
      const double estimate = length(cell.phrases) > tried_ ? chart.estimate(*rule) : 0;
      ranked.emplace_back(-rule->score - estimate, length(ranked));
    }
    std::sort(ranked.begin(), ranked.end());
    ranked.resize(std::min(length(ranked), tried_));
    for (const auto& [cost, index] : ranked) chart.offer(*cell.phrases[index], 0, 0);
  }

  // A rule that keeps the order has no feature values of its own, so they all share join_'s.
  const Rule* step(RuleKind kind, const Cell& cell, int middle, Span<const Symbol> target) {
    Rule* rule = arena_.keep(join_);
    rule->kind = kind;
    rule->target = target;
    std::tie(rule->head, rule->first, rule->middle, rule->end) =
        std::tuple(cell.first, cell.first, middle, cell.end);
    return rule;
  }

  void offer(const Rule* rule, std::initializer_list<int> cells, Chart& chart) {
    const Span<Hypotheses> tails = arena_.make<Hypotheses>(cells.size());
    std::transform(cells.begin(), cells.end(), tails.begin(),
                   [&](int cell) { return chart.translations(cell); });
    chart.offer(Cube{menus_.size(), rule->score, tails, 0, 0});
    menus_.push_back({rule->score, rule, nullptr});
  }

  const int size_, tried_;
  Arena& arena_;
  const Cohesion cohesion_;
  const SentencePhrases phrases_;
  Rule join_{RuleKind::kJoin, 0};
  std::vector<Cell> cells_;
  KeyMap<int> numbers_;
  std::vector<std::vector<int>> blocks_by_end_;
  std::vector<int> openings_;  // the runs from the start of the sentence, by their end
  std::vector<Option> menus_;  // of the current cell
};

}  // namespace

std::unique_ptr<Proposer> SpanGrammar::prepare(const Sentence& sentence, int rule_limit,
                                               Arena& arena) const {
  return std::make_unique<SpanProposer>(phrases_, sentence, rule_limit, arena);
}

}  // namespace detg

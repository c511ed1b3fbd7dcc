#include "grammar/extraction.h"
#include "grammar/rule_counter.h"
#include "grammar/rule_table_builder.h"

namespace detg {
namespace {

struct TargetEdge {
  uint32_t head, dependent, orientation;

  Key variant() const { return 0; }
};

// One way to read a word's translation off the target sentence.
struct Reading {
  Range span;
  uint32_t word_rule;
  Key string;
};

class EdgeExtractor {
 public:
  EdgeExtractor(const WordRuleIndex& word_rules, const ExtractionOptions& options)
      : word_rules_(word_rules), options_(options), counter_(options.scratch) {}

  void extract(const AlignedPair& pair) {
    for (int dependent = 0; dependent < pair.tree.size(); ++dependent) {
      const int head = pair.tree.heads[dependent];
      if (head < 0 || !pair.consistent(head)) continue;
      const bool dropped = pair.tree.is_leaf(dependent) && pair.span(dependent).empty();
      if (!dropped && !pair.usable_edge(dependent)) continue;

      const std::vector<Reading> dependents = dependent_readings(pair, dependent);
      combinations_.clear();
      for (const Reading& head_reading : word_readings(pair, head)) {
        for (const Reading& reading : dependents) {
          if (!head_reading.span.overlaps(reading.span)) {
            combinations_.emplace_back(head_reading, reading);
          }
        }
      }
      for (const RuleKind form : kEdgeForms) add(pair, edge_key(pair.tree, dependent, form), form);
    }
  }

  EdgeTable finish() && {
    RuleTableBuilder<EdgeEntry> table(options_.scratch, "edges");
    std::move(counter_).finish([&](const auto& rule, int rank, double total) {
      if (rank >= options_.rule_limit) return;
      const auto [forward, backward] = rule.probabilities(total, options_.discount);
      const TargetEdge& edge = rule.detail;
      table.add(rule.source, {edge.head, edge.dependent, edge.orientation, forward, backward},
                rule.origin);
    });
    return std::move(table).finish();
  }

 private:
  static constexpr Key kSlot = 1, kPartOfSpeech = 2;

  std::vector<Reading> word_readings(const AlignedPair& pair, int word) const {
    const Range own = pair.span(word);
    std::vector<Reading> readings;
    for (const Range span : own.empty()
                                ? std::vector<Range>{own}
                                : pair.grown(own, options_.max_growth, options_.max_phrase_words)) {
      readings.push_back(
          {span, *word_rules_.find(pair, word, span), sequence_key(pair.words_in(span))});
    }
    return readings;
  }

  std::vector<Reading> dependent_readings(const AlignedPair& pair, int dependent) const {
    if (pair.tree.is_leaf(dependent)) return word_readings(pair, dependent);
    std::vector<Reading> readings;
    for (const Range span :
         pair.grown(pair.subtree_span(dependent), options_.max_growth, INT_MAX)) {
      readings.push_back({span, kVariable, kSlot});
    }
    return readings;
  }

  // The combinations share one count.
  void add(const AlignedPair& pair, Key source, RuleKind form) {
    for (auto [head, dependent] : combinations_) {
      const Side side = dependent.span.first < head.span.first ? kLeft : kRight;
      const Orientation orientation = dependent.span.empty()
                                          ? kDropped
                                          : orientation_of(side, head.span.touches(dependent.span));
      if (form == RuleKind::kGeneralHeadEdge) head = {{}, kVariable, kPartOfSpeech};
      if (form == RuleKind::kGeneralDependentEdge) dependent = {{}, kVariable, kPartOfSpeech};
      counter_.add(pair, source, key_of(head.string, dependent.string, orientation),
                   1.0f / combinations_.size(), {head.word_rule, dependent.word_rule, orientation});
    }
  }

  const WordRuleIndex& word_rules_;
  const ExtractionOptions options_;
  RuleCounter<TargetEdge> counter_;
  std::vector<std::pair<Reading, Reading>> combinations_;
};

}  // namespace

EdgeTables extract_edge_grammar(const Corpus& corpus, const ExtractionOptions& options,
                                const Progress& progress) {
  const auto [phrases, word_rules] = extract_phrases(
      corpus, WordTranslations(corpus), PhraseShapes::kFixedSpans, options, half_of(progress, 0));
  EdgeExtractor extractor(word_rules, options);
  for_each_linked_pair(
      corpus, [&](const AlignedPair& pair) { extractor.extract(pair); }, half_of(progress, 1));
  return {phrases, std::move(extractor).finish()};
}

std::map<std::string, size_t> count_edges(const Corpus& corpus) {
  size_t edges = 0, usable = 0, swapped = 0, adjacent = 0;
  for (size_t index = 0; index < corpus.size(); ++index) {
    const AlignedPair pair(corpus, index);
    for (int dependent = 0; dependent < pair.tree.size(); ++dependent) {
      edges += pair.tree.heads[dependent] >= 0;
      if (!pair.usable_edge(dependent)) continue;
      const Range head = pair.span(pair.tree.heads[dependent]), span = pair.subtree_span(dependent);
      ++usable;
      swapped += (span.first < head.first) != (pair.tree.side_of(dependent) == kLeft);
      adjacent += head.touches(span);
    }
  }
  return {{"edges", edges}, {"usable", usable}, {"swapped", swapped}, {"adjacent", adjacent}};
}

}  // namespace detg

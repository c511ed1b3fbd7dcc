#include <optional>

#include "grammar/extraction.h"
#include "grammar/fragment_forms.h"
#include "grammar/rule_counter.h"
#include "grammar/rule_table_builder.h"

namespace detg {
namespace {

// The smallest range that covers the consistent spans within an extent.
Range core_span(const AlignedPair& pair, int head, const Fragment& fragment, Extent core) {
  Range covered;
  for (const int part : fragment.parts({{}, core})) {
    if (part != head || pair.consistent(head)) {
      covered.cover(part == head ? pair.span(part) : pair.subtree_span(part));
    }
  }
  return covered;
}

// The spans of a piece's parts if it is usable. Only an unaligned leaf has an empty span.
std::optional<std::vector<Range>> part_spans(const AlignedPair& pair, int head,
                                             const Fragment& fragment, const Piece& piece) {
  std::vector<Range> spans;
  Range all;
  for (const int part : fragment.parts(piece)) {
    const Range span =
        part == head ? core_span(pair, head, fragment, piece.core) : pair.subtree_span(part);
    if (span.empty() && !(pair.tree.is_leaf(part) && pair.span(part).empty())) return {};
    for (const Range other : spans) {
      if (span.overlaps(other)) return {};
    }
    all.cover(spans.emplace_back(span));
  }
  for (const int other : fragment.parts({piece.outer, fragment.whole})) {
    if (other != head && pair.subtree_span(other).overlaps(all)) return {};
  }
  return spans;
}

struct Target {
  uint32_t begin;  // in the extractor's pool of strings
  uint32_t size;
  float lexical_forward, lexical_backward;

  Key variant() const { return begin; }
};

class FragmentExtractor {
 public:
  FragmentExtractor(const WordTranslations& translations, const OpenClasses& open_classes,
                    int shell_size, const ExtractionOptions& options)
      : translations_(translations),
        open_classes_(open_classes),
        shell_size_(shell_size),
        options_(options),
        counter_(options.scratch),
        strings_(options.scratch, "fragments.targets") {}

  void extract(const AlignedPair& pair) {
    for (int head = 0; head < pair.tree.size(); ++head) {
      if (pair.tree.is_leaf(head)) continue;
      const Fragment fragment(pair.tree, head, shell_size_);
      for (const Piece& piece : fragment.pieces()) {
        if (const auto spans = part_spans(pair, head, fragment, piece)) {
          extract(pair, head, fragment.parts(piece), piece.is_shell(), *spans);
        }
      }
    }
  }

  PhraseTable finish() && {
    RuleTableBuilder<PhraseEntry> table(options_.scratch, "fragments");
    std::move(counter_).finish([&](const auto& rule, int rank, double total) {
      const Target& target = rule.detail;
      if (rank >= options_.rule_limit) return;
      const auto [forward, backward] = rule.probabilities(total, options_.discount);
      table.add(rule.source,
                {target.begin,
                 target.begin + target.size,
                 {forward, backward, target.lexical_forward, target.lexical_backward}},
                rule.origin);
    });
    return {std::move(table).finish(), strings_.take_rest(), {}};
  }

 private:
  void extract(const AlignedPair& pair, int head, const std::vector<int>& parts, bool is_shell,
               const std::vector<Range>& spans) {
    Range whole;
    for (const Range span : spans) whole.cover(span);
    const std::vector<Range> variants = pair.grown(whole, options_.max_growth, INT_MAX);
    for (const FragmentForm& form :
         fragment_forms(pair.tree, head, parts, is_shell, open_classes_)) {
      std::vector<WordId> source;
      bool drops_slot = false;
      for (int k = 0; k < length(parts); ++k) {
        const bool is_slot = form.slots >> k & 1;
        source.push_back(is_slot ? WordTranslations::kSlotPart : pair.tree.words[parts[k]]);
        drops_slot |= is_slot && spans[k].empty();
      }
      // A rule may drop a word that it names, but not any word with some part of speech.
      if (drops_slot) continue;
      for (const Range variant : variants) {
        add(pair, form.key, source, target_string(pair, spans, form.slots, variant),
            1.0f / variants.size());
      }
    }
  }

  // A gap between parts is kept if it is short and wholly unaligned. Otherwise its words belong
  // to other source words, or to none.
  std::vector<TargetWord> target_string(const AlignedPair& pair, const std::vector<Range>& spans,
                                        unsigned slots, Range whole) const {
    std::vector<TargetWord> string;
    for (int position = whole.first; position <= whole.last;) {
      int part = -1;
      Range piece{position, whole.last};
      for (int k = 0; k < length(spans); ++k) {
        if (spans[k].first == position) part = k;
        if (spans[k].first > position) piece.last = std::min(piece.last, spans[k].first - 1);
      }
      if (part >= 0) piece = spans[part];
      position = piece.last + 1;
      const unsigned link = part < 0 ? 0 : 1 << part;
      if (link & slots) {
        string.push_back({TargetWord::kSlot, link});
        continue;
      }
      bool keep = part >= 0 || piece.size() <= 2 * options_.max_growth;
      for (int k = piece.first; part < 0 && k <= piece.last; ++k) keep &= !pair.aligned(k);
      for (int k = piece.first; keep && k <= piece.last; ++k) {
        string.push_back({static_cast<uint32_t>(pair.target[k]), pair.aligned(k) ? link : 0});
      }
    }
    return string;
  }

  void add(const AlignedPair& pair, Key source_key, const std::vector<WordId>& source,
           const std::vector<TargetWord>& string, float count) {
    // A slot is known by its rank among the slots, so that rules with different source sides can
    // share a target side.
    unsigned slots = 0;
    for (const TargetWord word : string) slots |= word.word == TargetWord::kSlot ? word.links : 0;
    Key target_key = kEmptySequence, aligned_key = kEmptySequence;
    for (const TargetWord word : string) {
      const bool is_slot = word.word == TargetWord::kSlot;
      target_key = extend(target_key,
                          word.word + (is_slot ? __builtin_popcount(slots & (word.links - 1)) : 0));
      aligned_key = extend(aligned_key, uint64_t{word.word} << 8 | word.links);
    }
    uint32_t& end = string_ends_[aligned_key];
    if (!end) {
      for (const TargetWord word : string) strings_.push_back(word);
      end = strings_.size();
    }
    const auto size = static_cast<uint32_t>(string.size());
    const auto [forward, backward] = translations_.lexical_weights(source, string);
    counter_.add(pair, source_key, target_key, count, {end - size, size, forward, backward});
  }

  const WordTranslations& translations_;
  const OpenClasses open_classes_;
  const int shell_size_;
  const ExtractionOptions options_;
  RuleCounter<Target> counter_;
  Column<TargetWord> strings_;
  KeyMap<uint32_t> string_ends_;
};

}  // namespace

FragmentTables extract_fragment_grammar(const Corpus& corpus, const OpenClasses& open_classes,
                                        int shell_size, const ExtractionOptions& options,
                                        const Progress& progress) {
  const WordTranslations translations(corpus);
  const PhraseShapes shapes = shell_size ? PhraseShapes::kFixedSpans : PhraseShapes::kWords;
  const PhraseTable phrases =
      extract_phrases(corpus, translations, shapes, options, half_of(progress, 0)).table;
  FragmentExtractor extractor(translations, open_classes, shell_size, options);
  for_each_linked_pair(
      corpus, [&](const AlignedPair& pair) { extractor.extract(pair); }, half_of(progress, 1));
  return {phrases, std::move(extractor).finish(), open_classes, std::vector{shell_size}};
}

std::map<std::string, size_t> count_fragments(const Corpus& corpus) {
  size_t fragments = 0, usable = 0, complete = 0;
  for (size_t index = 0; index < corpus.size(); ++index) {
    const AlignedPair pair(corpus, index);
    for (int head = 0; head < pair.tree.size(); ++head) {
      if (pair.tree.is_leaf(head)) continue;
      ++fragments;
      const Fragment fragment(pair.tree, head, 0);
      const auto spans = part_spans(pair, head, fragment, {{}, fragment.whole});
      if (!spans) continue;
      ++usable;
      complete += std::none_of(spans->begin(), spans->end(), [](Range r) { return r.empty(); });
    }
  }
  return {{"fragments", fragments}, {"usable", usable}, {"complete", complete}};
}

}  // namespace detg

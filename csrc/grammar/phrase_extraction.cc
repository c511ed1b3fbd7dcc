#include "grammar/extraction.h"
#include "grammar/rule_counter.h"
#include "grammar/rule_table_builder.h"
#include "grammar/word_translations.h"

namespace detg {
namespace {

// One place in the corpus where a phrase pair stands.
struct Place {
  uint32_t target_begin;
  uint8_t source_size, target_size;
  uint32_t alignment;
  float lexical_forward, lexical_backward;

  Key variant() const { return alignment; }
};

class PhraseExtractor {
 public:
  PhraseExtractor(const Corpus& corpus, const WordTranslations& translations, PhraseShapes shapes,
                  const ExtractionOptions& options)
      : target_(corpus.target),
        translations_(translations),
        any_span_(shapes == PhraseShapes::kAnySpan),
        max_source_words_(shapes == PhraseShapes::kWords ? 1 : options.max_phrase_words),
        options_(options),
        counter_(options.scratch) {
    if (options.max_phrase_words < 1 || options.max_phrase_words > kMaxPhraseWords) {
      throw std::invalid_argument("phrases have 1 to " + std::to_string(kMaxPhraseWords) +
                                  " words");
    }
  }

  void read(const Corpus& corpus, const Progress& progress) {
    for_each_linked_pair(corpus, [&](const AlignedPair& pair) { survey(pair); });
    for_each_linked_pair(corpus, [&](const AlignedPair& pair) { extract(pair); }, progress);
  }

  void add_same_words(const SameWords& same_words) {
    if (same_words.empty()) return;
    // A Place points into the corpus, and any occurrence of the target word will do.
    KeyMap<uint32_t> positions;
    for (size_t at = 0; at < target_.size(); ++at) positions[key_of(target_[at])] = at;
    for (const auto& [source, target] : same_words) {
      const uint32_t* position = positions.find(key_of(target));
      if (!position) continue;
      Place place{*position, 1, 1, id_of({1}), 0, 0};
      std::tie(place.lexical_forward, place.lexical_backward) =
          translations_.lexical_weights({&source, 1}, linked_words(place));
      counter_.add_unseen(key_of(source), key_of(target), place);
    }
  }

  ExtractedPhrases finish() && {
    WordRuleIndex word_rules;
    RuleTableBuilder<PhraseEntry> table(options_.scratch, "phrases");
    Column<TargetWord> targets(options_.scratch, "phrases.targets");
    Column<float> counts(options_.scratch, "phrases.counts");
    std::move(counter_).finish([&](const auto& rule, int rank, double total) {
      const Place& place = rule.detail;
      if (place.source_size > 1 && rank >= options_.rule_limit) return;
      const auto [forward, backward] = rule.probabilities(total, options_.discount);
      const uint32_t begin = targets.size();
      for (const TargetWord word : linked_words(place)) targets.push_back(word);
      const PhraseEntry scored{begin,
                               static_cast<uint32_t>(targets.size()),
                               {forward, backward, place.lexical_forward, place.lexical_backward}};
      const uint32_t entry = table.add(rule.source, scored, rule.origin);
      counts.push_back(rule.count);
      if (place.source_size == 1) word_rules.add(rule.source, rule.target, entry);
    });
    return {{std::move(table).finish(), targets.take_rest(), counts.take_rest()},
            std::move(word_rules)};
  }

  PackedPhrases pack(size_t max_rare_rules) && {
    int longest = kAlwaysKept;
    for (size_t rare = 0; longest + 1 < length(occurrences_); ++longest) {
      if ((rare += occurrences_[longest + 1]) > max_rare_rules) break;
    }
    PhrasePacker packer(options_.scratch, options_.rule_limit);
    std::move(counter_).finish([&](const auto& rule, int, double total) {
      const Place& place = rule.detail;
      if (rule.count == 1 && size_of(place) > longest) return;
      packer.add(rule.source, std::llround(total),
                 {static_cast<uint64_t>(rule.count), static_cast<uint64_t>(rule.target_total),
                  place.lexical_forward, place.lexical_backward, rule.origin, linked_words(place)});
    });
    return std::move(packer).finish();
  }

 private:
  static constexpr int kAlwaysKept = 2;  // by size_of

  // For pruning. Unaligned words at the target's ends count as one more source word.
  int size_of(const Place& place) const {
    const std::vector<uint8_t>& links = alignments_[place.alignment];
    return place.source_size + (!links.empty() && !(links.front() && links.back()));
  }

  void survey(const AlignedPair& pair) {
    for (int word = 0; word < pair.tree.size(); ++word) {
      if (pair.consistent(word) && pair.span(word).size() <= options_.max_phrase_words) {
        has_word_rule_[key_of(pair.tree.words[word])] = true;
      }
    }
  }

  void extract(const AlignedPair& pair) {
    for (int head = 0; head < pair.tree.size(); ++head) {
      for (const FixedSpan& fixed : any_span_ ? pair.tree.spans_from(head, max_source_words_)
                                              : pair.tree.fixed_spans(head, max_source_words_)) {
        const Range source{fixed.first, fixed.last};
        if (!pair.consistent(source)) continue;
        add(pair, source,
            pair.grown(pair.span(source), options_.max_growth, options_.max_phrase_words));
      }
      if (pair.span(head).empty()) {
        add(pair, {head, head}, {Range{}});
      } else if (!has_word_rule_.find(key_of(pair.tree.words[head]))) {
        add(pair, {head, head}, single_links(pair, head));
      }
    }
  }

  // A word that never has a consistent span would otherwise have to be copied.
  static std::vector<Range> single_links(const AlignedPair& pair, int word) {
    std::vector<Range> spans;
    for (int position = pair.span(word).first; position <= pair.span(word).last; ++position) {
      const std::vector<int>& linked = pair.links_of(position);
      if (std::count(linked.begin(), linked.end(), word)) spans.push_back({position, position});
    }
    return spans;
  }

  // The variants share one count. The span grammar stores its counts, so there each gets 1.
  void add(const AlignedPair& pair, Range source, const std::vector<Range>& variants) {
    for (const Range span : variants) {
      const Span<const WordId> words = pair.words_in(span);
      Place place{};
      place.target_begin = words.empty() ? 0 : words.begin() - target_.begin();
      place.source_size = source.size();
      place.target_size = span.size();
      place.alignment = alignment_id(pair, source, span);
      // These are computed now, while the counts of this pair's words are in the CPU's cache.
      std::tie(place.lexical_forward, place.lexical_backward) = translations_.lexical_weights(
          pair.tree.words.slice(source.first, source.last + 1), linked_words(place));
      ++occurrences_[size_of(place)];
      counter_.add(pair, phrase_key(pair.tree, source.first, source.last), sequence_key(words),
                   any_span_ ? 1 : 1.0f / variants.size(), place);
    }
  }

  // The result is valid until the next call.
  const std::vector<TargetWord>& linked_words(const Place& place) {
    const std::vector<uint8_t>& links = alignments_[place.alignment];
    words_.clear();
    for (int k = 0; k < place.target_size; ++k) {
      words_.push_back({static_cast<uint32_t>(target_[place.target_begin + k]), links[k]});
    }
    return words_;
  }

  uint32_t alignment_id(const AlignedPair& pair, Range source, Range span) {
    links_.assign(span.size(), 0);
    for (int k = 0; k < span.size(); ++k) {
      for (const int word : pair.links_of(span.first + k)) {
        if (Range{word, word}.within(source)) links_[k] |= 1 << (word - source.first);
      }
    }
    return id_of(links_);
  }

  uint32_t id_of(const std::vector<uint8_t>& links) {
    const Key key = sequence_key(links);
    if (const uint32_t* known = alignment_ids_.find(key)) return *known;
    alignments_.push_back(links);
    return alignment_ids_[key] = alignments_.size() - 1;
  }

  const Span<const WordId> target_;
  const WordTranslations& translations_;
  const bool any_span_;
  const int max_source_words_;
  const ExtractionOptions options_;
  KeyMap<bool> has_word_rule_;
  RuleCounter<Place> counter_;
  std::array<size_t, kMaxPhraseWords + 2> occurrences_{};  // by size_of
  std::vector<std::vector<uint8_t>> alignments_;
  KeyMap<uint32_t> alignment_ids_;
  std::vector<uint8_t> links_;
  std::vector<TargetWord> words_;
};

}  // namespace

ExtractedPhrases extract_phrases(const Corpus& corpus, const WordTranslations& translations,
                                 PhraseShapes shapes, const ExtractionOptions& options,
                                 const Progress& progress) {
  PhraseExtractor extractor(corpus, translations, shapes, options);
  extractor.read(corpus, progress);
  return std::move(extractor).finish();
}

PackedPhrases extract_span_grammar(const Corpus& corpus, const SameWords& same_words,
                                   size_t max_rare_rules, const ExtractionOptions& options,
                                   const Progress& progress) {
  WordTranslations translations(corpus);
  for (const auto& [source, target] : same_words) translations.add(source, target);
  PhraseExtractor extractor(corpus, translations, PhraseShapes::kAnySpan, options);
  extractor.read(corpus, progress);
  extractor.add_same_words(same_words);
  return std::move(extractor).pack(max_rare_rules);
}

}  // namespace detg

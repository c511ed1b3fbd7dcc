#include "grammar/sentence_phrases.h"

#include <cmath>
#include <numeric>

#include "base/key_map.h"

namespace detg {
namespace {

// A word may be deleted only if it is unaligned at least this often. Rarer cases are mostly errors
// of the aligner.
const float kMinLogDeletionShare = static_cast<float>(std::log(0.2));

// The phrases of corrections are numbered after any table's.
constexpr uint32_t kFirstLearnt = UINT32_MAX - (1 << 24);

Affiliation affiliation_of(unsigned links, Span<const int> parts) {
  Affiliation affiliation = Affiliation::of(parts.at(__builtin_ctz(links)));
  for (; links; links &= links - 1) {
    affiliation.mask |= 1 << (parts.at(__builtin_ctz(links)) - affiliation.first);
  }
  return affiliation;
}

// The nearest target word that has a link. On a tie, the one to the right.
int nearest_linked(Span<const TargetWord> stored, int place) {
  for (int distance = 0; distance < length(stored); ++distance) {
    for (const int other : {place + distance, place - distance}) {
      if (other >= 0 && other < length(stored) && stored[other].links) return other;
    }
  }
  throw std::invalid_argument("a rule has words, but no link");
}

}  // namespace

Span<const Symbol> instantiate(Span<const TargetWord> stored, Span<const int> parts, Arena& arena) {
  unsigned slots = 0;
  for (const TargetWord word : stored) slots |= word.word == TargetWord::kSlot ? word.links : 0;
  const Span<Symbol> target = arena.make<Symbol>(stored.size());
  for (int k = 0; k < length(stored); ++k) {
    const int nearest = nearest_linked(stored, k);
    const TargetWord anchor = stored[nearest];
    const WordId word = stored[k].word;
    if (anchor.word != TargetWord::kSlot) {
      const Symbol::Tie tie = nearest == k ? Symbol::kLinked : Symbol::kUnlinked;
      target[k] = {word, affiliation_of(anchor.links, parts), tie};
    } else if (nearest != k) {
      target[k] = {word, {}, nearest < k ? Symbol::kPreviousSlot : Symbol::kNextSlot};
    } else {
      target[k] = Symbol::slot(__builtin_popcount(slots & (anchor.links - 1)));
    }
  }
  return target;
}

template <typename Table>
SentencePhrases::SentencePhrases(const Table& table, const Sentence& sentence, int rule_limit,
                                 Shapes shapes, std::vector<std::vector<StoredPhrase>> wanted,
                                 Arena& arena)
    : sentence_(sentence),
      shapes_(shapes),
      arena_(arena),
      entries_(sentence.tree.size()),
      words_(sentence.tree.size()),
      phrases_(sentence.tree.size()) {
  const Tree& tree = sentence.tree;
  std::vector<std::tuple<int, FixedSpan, Key>> sources;
  for (int head = 0; head < tree.size(); ++head) {
    for (const FixedSpan& span : shapes == kAnySpan ? tree.spans_from(head, kMaxPhraseWords)
                                                    : tree.fixed_spans(head, kMaxPhraseWords)) {
      sources.emplace_back(head, span, phrase_key(tree, span.first, span.last));
    }
  }
  std::vector<Key> keys;
  for (const auto& [head, span, key] : sources) keys.push_back(key);
  table.prefetch(keys);

  wanted.resize(tree.size());
  std::vector<StoredPhrase> stored;
  for (const auto& [head, span, key] : sources) {
    const bool is_word = span.first == span.last;
    stored.clear();
    if (is_word) stored = wanted[head];
    table.read(key, rule_limit, stored, arena);
    add_learnt(span, stored);
    if (is_word) {
      load_words(head, stored);
    } else if (!stored.empty()) {
      load_phrases(head, span, stored);
    }
  }
  for (int head = 0; shapes == kFixedSpans && head < tree.size(); ++head) find_head_words(head);
}

template SentencePhrases::SentencePhrases(const PhraseTable&, const Sentence&, int, Shapes,
                                          std::vector<std::vector<StoredPhrase>>, Arena&);
template SentencePhrases::SentencePhrases(const PackedPhrases&, const Sentence&, int, Shapes,
                                          std::vector<std::vector<StoredPhrase>>, Arena&);

int SentencePhrases::word_of(int position, uint32_t entry) const {
  const std::vector<uint32_t>& entries = entries_[position];
  const auto found = std::lower_bound(entries.begin(), entries.end(), entry);
  return found != entries.end() && *found == entry ? found - entries.begin() : kNoWord;
}

std::vector<Rule*> SentencePhrases::all() const {
  std::vector<Rule*> rules;
  for (size_t position = 0; position < words_.size(); ++position) {
    rules.insert(rules.end(), words_[position].begin(), words_[position].end());
    for (const Phrase& phrase : phrases_[position]) rules.push_back(phrase.rule);
  }
  return rules;
}

void SentencePhrases::add_learnt(const FixedSpan& span, std::vector<StoredPhrase>& stored) {
  for (const LearntPhrase& phrase : sentence_.columns.corrections.phrases) {
    if (phrase.first != span.first || phrase.last != span.last) continue;
    const auto is_same = [&](const StoredPhrase& known) {
      return std::equal(known.target.begin(), known.target.end(), phrase.words.begin(),
                        phrase.words.end(), [](TargetWord a, WordId b) { return a.word == b; });
    };
    if (std::any_of(stored.begin(), stored.end(), is_same)) continue;
    const Span<TargetWord> target = arena_.make<TargetWord>(phrase.words.size());
    for (size_t k = 0; k < target.size(); ++k) {
      target[k] = {static_cast<uint32_t>(phrase.words[k]), phrase.links[k]};
    }
    // About what the table has for a phrase that was seen once.
    const Probabilities usual{-2, -2, -2.f * length(target), -2.f * (span.last - span.first + 1)};
    stored.push_back({kFirstLearnt + static_cast<uint32_t>(stored.size()), usual, 1, {}, target});
  }
}

void SentencePhrases::load_words(int position, std::vector<StoredPhrase>& stored) {
  const Tree& tree = sentence_.tree;
  std::sort(stored.begin(), stored.end(), [](auto& a, auto& b) { return a.index < b.index; });
  const auto is_same = [](auto& a, auto& b) { return a.index == b.index; };
  stored.erase(std::unique(stored.begin(), stored.end(), is_same), stored.end());

  // The root is never deleted. In a grammar over tree nodes, neither is any other head.
  const bool may_vanish =
      (shapes_ == kAnySpan || tree.is_leaf(position)) && position != tree.root();
  const Span<const int> source = positions(position, position);
  bool needs_copy = true;
  for (const StoredPhrase& phrase : stored) {
    Rule* rule = make_rule(phrase, position, source);
    const bool deletes = rule->target.empty();
    if (deletes && !(may_vanish && rule->probabilities[kForward] >= kMinLogDeletionShare)) continue;
    if (!sentence_.permits(*rule)) continue;
    entries_[position].push_back(phrase.index);
    words_[position].push_back(rule);
    // A constraint must also be available as it is, with no words added.
    needs_copy &= sentence_.is_required(position)
                      ? rule->target.size() != sentence_.copy(position).size()
                      : deletes;
  }
  if (needs_copy) words_[position].push_back(make_copy(position, source));
}

Rule* SentencePhrases::make_copy(int position, Span<const int> source) {
  std::vector<Symbol> target;
  for (const WordId word : sentence_.copy(position)) {
    target.push_back({word, Affiliation::of(position), Symbol::kLinked});
  }
  PhraseRule rule(RuleKind::kCopy, position);
  rule.is_copy = true;
  rule.source = source;
  rule.target = arena_.copy(target);
  return arena_.keep(rule);
}

void SentencePhrases::load_phrases(int head, const FixedSpan& span,
                                   const std::vector<StoredPhrase>& stored) {
  const Span<const int> source = positions(span.first, span.last);
  for (const StoredPhrase& phrase : stored) {
    PhraseRule* rule = make_rule(phrase, head, source);
    if (sentence_.permits(*rule)) phrases_[head].push_back({rule, span, kNoWord});
  }
}

void SentencePhrases::find_head_words(int head) {
  if (phrases_[head].empty()) return;
  KeyMap<int> head_words;
  for (int word = 0; word < length(words_[head]); ++word) {
    head_words[words_[head][word]->word_string_key(head)] = word;
  }
  for (Phrase& phrase : phrases_[head]) {
    const int* word = head_words.find(phrase.rule->word_string_key(head));
    if (word) phrase.head_word = *word;
  }
}

Span<const int> SentencePhrases::positions(int first, int last) {
  const Span<int> run = arena_.make<int>(last - first + 1);
  std::iota(run.begin(), run.end(), first);
  return run;
}

PhraseRule* SentencePhrases::make_rule(const StoredPhrase& stored, int head,
                                       Span<const int> source) {
  PhraseRule rule(source.size() > 1 ? RuleKind::kPhrase : RuleKind::kWord, head);
  rule.probabilities = stored.probabilities;
  rule.count = stored.count;
  rule.is_learnt = stored.index >= kFirstLearnt;
  rule.origin = stored.origin;
  rule.source = source;
  rule.target = instantiate(stored.target, source, arena_);
  if (rule.target.empty()) rule.kind = RuleKind::kDeletion;
  return arena_.keep(rule);
}

}  // namespace detg

#include "grammar/sentence_phrases.h"

#include <cmath>
#include <numeric>

#include "base/key_map.h"

namespace detg {
namespace {

// A word may be deleted only if it is unaligned at least this often. Rarer cases are mostly errors
// of the aligner.
const float kMinLogDeletionShare = static_cast<float>(std::log(0.2));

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

SentencePhrases::SentencePhrases(const PhraseTable& table, const Sentence& sentence, int rule_limit,
                                 Shapes shapes, std::vector<std::vector<uint32_t>> wanted,
                                 Arena& arena)
    : table_(table),
      sentence_(sentence),
      rule_limit_(rule_limit),
      shapes_(shapes),
      arena_(arena),
      entries_(std::move(wanted)),
      words_(sentence.tree.size()),
      phrases_(sentence.tree.size()) {
  entries_.resize(sentence.tree.size());
  for (int position = 0; position < sentence.tree.size(); ++position) {
    load_words(position);
    load_phrases(position);
  }
}

int SentencePhrases::word_of(int position, uint32_t entry) const {
  const std::vector<uint32_t>& entries = entries_[position];
  const auto found = std::lower_bound(entries.begin(), entries.end(), entry);
  return found != entries.end() && *found == entry ? found - entries.begin() : kNoWord;
}

bool SentencePhrases::may_delete(int position) const {
  return std::any_of(words_[position].begin(), words_[position].end(),
                     [](const Rule* rule) { return rule->kind == RuleKind::kDeletion; });
}

std::vector<Rule*> SentencePhrases::all() const {
  std::vector<Rule*> rules;
  for (size_t position = 0; position < words_.size(); ++position) {
    rules.insert(rules.end(), words_[position].begin(), words_[position].end());
    for (const Phrase& phrase : phrases_[position]) rules.push_back(phrase.rule);
  }
  return rules;
}

void SentencePhrases::load_words(int position) {
  const Tree& tree = sentence_.tree;
  std::vector<uint32_t>& entries = entries_[position];
  for (const PhraseEntry& entry : table_.find(phrase_key(tree, position, position), rule_limit_)) {
    entries.push_back(table_.index_of(entry));
  }
  std::sort(entries.begin(), entries.end());
  entries.erase(std::unique(entries.begin(), entries.end()), entries.end());

  // The root is never deleted. In a grammar over tree nodes, neither is any other head.
  const bool may_vanish =
      (shapes_ == kAnySpan || tree.is_leaf(position)) && position != tree.root();
  const Span<const int> source = positions(position, position);
  bool needs_copy = true;
  for (const uint32_t index : std::exchange(entries, {})) {
    Rule* rule = make_rule(table_.at(index), position, source);
    const bool deletes = rule->target.empty();
    if (deletes && !(may_vanish && rule->probabilities[kForward] >= kMinLogDeletionShare)) continue;
    if (!sentence_.permits(*rule)) continue;
    entries.push_back(index);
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

void SentencePhrases::load_phrases(int head) {
  const Tree& tree = sentence_.tree;
  std::vector<FixedSpan> spans = shapes_ == kAnySpan ? tree.spans_from(head, kMaxPhraseWords)
                                                     : tree.fixed_spans(head, kMaxPhraseWords);
  KeyMap<int> head_words;
  for (const FixedSpan& span : spans) {
    if (span.first == span.last) continue;
    const auto entries = table_.find(phrase_key(tree, span.first, span.last), rule_limit_);
    const Span<const int> source =
        entries.empty() ? Span<const int>() : positions(span.first, span.last);
    for (const PhraseEntry& entry : entries) {
      PhraseRule* rule = make_rule(entry, head, source);
      if (!sentence_.permits(*rule)) continue;
      if (shapes_ == kAnySpan) {
        phrases_[head].push_back({rule, span, kNoWord});
        continue;
      }
      for (int word = 0; phrases_[head].empty() && word < length(words_[head]); ++word) {
        head_words[words_[head][word]->word_string_key(head)] = word;
      }
      const int* word = head_words.find(rule->word_string_key(head));
      phrases_[head].push_back({rule, span, word ? *word : kNoWord});
    }
  }
}

Span<const int> SentencePhrases::positions(int first, int last) {
  const Span<int> run = arena_.make<int>(last - first + 1);
  std::iota(run.begin(), run.end(), first);
  return run;
}

PhraseRule* SentencePhrases::make_rule(const PhraseEntry& entry, int head, Span<const int> source) {
  PhraseRule rule(source.size() > 1 ? RuleKind::kPhrase : RuleKind::kWord, head);
  rule.probabilities = entry.probabilities;
  rule.count = table_.count(entry);
  rule.origin = table_.origin(entry);
  rule.source = source;
  rule.target = instantiate(table_.target(entry), source, arena_);
  if (rule.target.empty()) rule.kind = RuleKind::kDeletion;
  return arena_.keep(rule);
}

}  // namespace detg

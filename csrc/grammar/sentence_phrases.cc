#include "grammar/sentence_phrases.h"

#include <cmath>
#include <numeric>

#include "base/key_map.h"
#include "corpus/aligned_pair.h"

namespace detg {
namespace {

// A word that is unaligned more rarely than this is so by the aligner's fault, and must be kept.
const float kMinLogDeletionShare = static_cast<float>(std::log(0.2));

Affiliation affiliation_of(unsigned links, Span<const int> parts) {
  Affiliation affiliation = Affiliation::of(parts.at(__builtin_ctz(links)));
  for (; links; links &= links - 1) {
    affiliation.mask |= 1 << (parts.at(__builtin_ctz(links)) - affiliation.first);
  }
  return affiliation;
}

}  // namespace

Span<const Symbol> instantiate(Span<const TargetWord> stored, Span<const int> parts, Arena& arena) {
  std::vector<bool> aligned;
  unsigned slots = 0;
  for (const TargetWord word : stored) {
    aligned.push_back(word.links);
    if (word.word == TargetWord::kSlot) slots |= word.links;
  }
  const std::vector<int> nearest = nearest_aligned(aligned);
  const Span<Symbol> target = arena.make<Symbol>(stored.size());
  for (int k = 0; k < length(stored); ++k) {
    const TargetWord anchor = stored.at(nearest[k]);
    const WordId word = stored[k].word;
    if (anchor.word != TargetWord::kSlot) {
      const Symbol::Tie tie = nearest[k] == k ? Symbol::kLinked : Symbol::kUnlinked;
      target[k] = {word, affiliation_of(anchor.links, parts), tie};
    } else if (nearest[k] != k) {
      target[k] = {word, {}, nearest[k] < k ? Symbol::kPreviousSlot : Symbol::kNextSlot};
    } else {
      target[k] = Symbol::slot(__builtin_popcount(slots & (anchor.links - 1)));
    }
  }
  return target;
}

SentencePhrases::SentencePhrases(const PhraseTable& table, const Sentence& sentence, int rule_limit,
                                 std::vector<std::vector<uint32_t>> wanted, Arena& arena)
    : table_(table),
      sentence_(sentence),
      rule_limit_(rule_limit),
      arena_(arena),
      entries_(std::move(wanted)),
      words_(sentence.tree.size()),
      phrases_(sentence.tree.size()) {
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

std::vector<const Rule*> SentencePhrases::all() const {
  std::vector<const Rule*> rules;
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

  // Only leaves may vanish, so no clause and no sentence can.
  const bool may_vanish = tree.is_leaf(position) && position != tree.root();
  const Span<const int> source = positions(position, position);
  bool needs_copy = true;
  for (const uint32_t index : std::exchange(entries, {})) {
    Rule* rule = make_rule(table_.at(index), position, source);
    const bool deletes = rule->target.empty();
    if (deletes && !(may_vanish && rule->probabilities[kForward] >= kMinLogDeletionShare)) continue;
    if (!sentence_.permits(*rule)) continue;
    entries.push_back(index);
    words_[position].push_back(rule);
    // A required wording must also be on offer with nothing added to it.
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
  Rule rule{RuleKind::kCopy, position};
  rule.source = source;
  rule.target = arena_.copy(target);
  return arena_.keep(rule);
}

void SentencePhrases::load_phrases(int head) {
  KeyMap<int> head_words;
  for (const FixedSpan& span : sentence_.tree.fixed_spans(head, kMaxPhraseWords)) {
    if (span.first == span.last) continue;
    const Key key = phrase_key(sentence_.tree, span.first, span.last);
    for (const PhraseEntry& entry : table_.find(key, rule_limit_)) {
      for (int word = 0; phrases_[head].empty() && word < length(words_[head]); ++word) {
        head_words[words_[head][word]->word_string_key(head)] = word;
      }
      Rule* rule = make_rule(entry, head, positions(span.first, span.last));
      if (!sentence_.permits(*rule)) continue;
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

Rule* SentencePhrases::make_rule(const PhraseEntry& entry, int head, Span<const int> source) {
  Rule rule{source.size() > 1 ? RuleKind::kPhrase : RuleKind::kWord, head};
  rule.probabilities = entry.probabilities;
  rule.origin = table_.origin(entry);
  rule.source = source;
  rule.target = instantiate(table_.target(entry), source, arena_);
  if (rule.target.empty()) rule.kind = RuleKind::kDeletion;
  return arena_.keep(rule);
}

}  // namespace detg

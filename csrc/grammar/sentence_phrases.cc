#include "grammar/sentence_phrases.h"

#include <cmath>

#include "base/key_map.h"
#include "corpus/aligned_pair.h"

namespace detg {
namespace {

// A word that is unaligned more rarely than this is so by the aligner's fault, and must be kept.
const float kMinLogDeletionShare = static_cast<float>(std::log(0.2));

int middle_link(unsigned links) {
  for (int skip = (__builtin_popcount(links) - 1) / 2; skip > 0; --skip) links &= links - 1;
  return __builtin_ctz(links);
}

}  // namespace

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
  const auto deletes = [&](uint32_t index) {
    return table_.at(index).target_begin == table_.at(index).target_end;
  };
  const auto is_barred = [&](uint32_t index) {
    return deletes(index) &&
           !(may_vanish && table_.at(index).probabilities[kForward] >= kMinLogDeletionShare);
  };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_barred), entries.end());
  for (const uint32_t index : entries) {
    words_[position].push_back(make_rule(table_.at(index), position, position, position));
  }
  if (std::all_of(entries.begin(), entries.end(), deletes)) {
    Rule copy{RuleKind::kCopy, position, position, position};
    copy.target = {arena_.keep(Symbol{sentence_.copies[position], int16_t(position), 1}), 1};
    words_[position].push_back(arena_.keep(copy));
  }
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
      Rule* rule = make_rule(entry, head, span.first, span.last);
      const int* word = head_words.find(rule->word_string_key(head));
      phrases_[head].push_back({rule, span, word ? *word : kNoWord});
    }
  }
}

Rule* SentencePhrases::make_rule(const PhraseEntry& entry, int head, int first, int last) {
  const auto stored = table_.targets.slice(entry.target_begin, entry.target_end);
  std::vector<bool> aligned;
  for (const TargetWord word : stored) aligned.push_back(word.links);
  const std::vector<int> nearest = nearest_aligned(aligned);
  const Span<Symbol> target = arena_.make<Symbol>(stored.size());
  for (size_t k = 0; k < stored.size(); ++k) {
    const int affiliation = first + middle_link(stored.at(nearest[k]).links);
    target[k] = {WordId(stored[k].word), int16_t(affiliation), uint16_t(stored[k].links)};
  }
  const RuleKind kind = first < last     ? RuleKind::kPhrase
                        : target.empty() ? RuleKind::kDeletion
                                         : RuleKind::kWord;
  Rule rule{kind, head, first, last};
  rule.probabilities = entry.probabilities;
  rule.target = target;
  return arena_.keep(rule);
}

}  // namespace detg

#include "search/sentence.h"

#include "base/checks.h"

namespace detg {
namespace {

SentenceColumns checked(SentenceColumns columns) {
  const size_t size = columns.tree.words.size();
  if (size > kMaxSentenceWords) throw std::invalid_argument("the sentence is too long");
  columns.tree.check();
  check_offsets("copy_offsets", columns.copy_offsets, size, columns.copies.size());
  check_range<WordId>("copies", columns.copies, 0, INT32_MAX);
  check_length("required", columns.required.size(), size);
  check_length("punctuation", columns.punctuation.size(), size);
  check_length("content", columns.content.size(), size);
  check_length("numeric", columns.numeric.size(), size);
  check_length("zones", columns.zones.size(), size + 1);
  columns.negations.check(size);
  columns.corrections.check(size);
  return columns;
}

}  // namespace

Sentence::Sentence(SentenceColumns given)
    : columns(checked(std::move(given))), tree(columns.tree, 0, columns.tree.words.size()) {}

bool Sentence::permits(const Rule& rule) const {
  const auto is_dropped = [&](int position) {
    return is_required(position) &&
           (find_constraint(rule, position).empty() || breaks_zone(rule, position));
  };
  return std::none_of(rule.source.begin(), rule.source.end(), is_dropped) &&
         std::none_of(rule.target.begin(), rule.target.end(),
                      [&](const Symbol& symbol) { return is_invented(rule, symbol); }) &&
         columns.negations.are_kept_by(rule) && !columns.corrections.forbid(rule);
}

int Sentence::find(const Rule& rule, int position, Span<const WordId> words) const {
  const Symbol* found = std::search(
      rule.target.begin(), rule.target.end(), words.begin(), words.end(),
      [&](const Symbol& symbol, WordId word) {
        return symbol.word == word && symbol.translates(position) &&
               std::none_of(rule.source.begin(), rule.source.end(), [&](int other) {
                 return other != position && is_required(other) && symbol.translates(other);
               });
      });
  return found == rule.target.end() ? -1 : found - rule.target.begin();
}

Span<const Symbol> Sentence::find_constraint(const Rule& rule, int position) const {
  Span<const Symbol> longest;
  const auto consider = [&](Span<const WordId> words) {
    const int start = words.size() > longest.size() ? find(rule, position, words) : -1;
    if (start >= 0) longest = {rule.target.begin() + start, words.size()};
  };
  consider(copy(position));
  if (const auto own = columns.alternatives.find(position); own != columns.alternatives.end()) {
    for (const std::vector<WordId>& words : own->second) consider(words);
  }
  return longest;
}

// A zone's mark is translated alone, and any word that comes with it stays outside the zone.
bool Sentence::breaks_zone(const Rule& rule, int position) const {
  if (!is_zone_mark(position)) return false;
  if (rule.source.size() > 1) return true;
  const Span<const Symbol> mark = find_constraint(rule, position);
  const bool opens = columns.zones[position + 1] > columns.zones[position];
  return opens ? mark.end() != rule.target.end() : mark.begin() != rule.target.begin();
}

bool Sentence::is_invented(const Rule& rule, const Symbol& symbol) const {
  const bool is_listed = !symbol.is_slot() && symbol.word < length(columns.reserved);
  if (!is_listed || columns.reserved[symbol.word] == kUnreserved) return false;
  return std::none_of(rule.source.begin(), rule.source.end(), [&](int position) {
    if (is_required(position)) {
      const Span<const Symbol> fixed = find_constraint(rule, position);
      return !fixed.empty() && &symbol >= fixed.begin() && &symbol < fixed.end();
    }
    return columns.reserved[symbol.word] == kNeedsLink && columns.numeric[position] &&
           symbol.tie == Symbol::kLinked && symbol.translates(position);
  });
}

}  // namespace detg

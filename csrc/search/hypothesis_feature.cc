#include "search/hypothesis_feature.h"

#include "search/read_out.h"

namespace detg {

const Rule& HypothesisBatch::rule(size_t index) const {
  const Hypothesis& hypothesis = *entries_[index].hypothesis;
  return hypothesis.rule ? *hypothesis.rule : *hypothesis.tails[0]->rule;
}

std::vector<WordId> HypothesisBatch::words(size_t index) const {
  std::vector<WordId> words;
  entries_[index].hypothesis->visit_words(
      [&](const Rule&, const Symbol& symbol) { words.push_back(symbol.word); });
  return words;
}

AlignedWords HypothesisBatch::aligned_words(size_t index) const {
  return detg::aligned_words(sentence(index), *entries_[index].hypothesis);
}

std::vector<HypothesisBatch::Tail> HypothesisBatch::tails(size_t index) const {
  const Entry& entry = entries_[index];
  std::vector<Tail> tails;
  int position = 0;
  for (const Symbol& symbol : entry.hypothesis->target()) {
    if (!symbol.is_slot()) {
      ++position;
      continue;
    }
    const Record& tail = entry.record(*entry.hypothesis->tails[symbol.tail()]);
    tails.push_back({position, position + tail.length, tail.state});
    position += tail.length;
  }
  return tails;
}

void HypothesisBatch::add(const Sentence& sentence, Hypothesis& hypothesis, size_t offset) {
  Entry& entry = entries_.emplace_back(Entry{&sentence, &hypothesis, offset, 0});
  Record& record = *new (&entry.record(hypothesis)) Record{};
  double* totals = entry.stored_totals(hypothesis);
  std::uninitialized_fill_n(totals, value_count_, 0.0);
  for (const Symbol& symbol : hypothesis.target()) {
    if (!symbol.is_slot()) {
      record.hash.append(key_of(symbol.word, symbol.affiliation.number(), symbol.tie));
      ++record.length;
      continue;
    }
    const Hypothesis& tail = *hypothesis.tails[symbol.tail()];
    record.hash.append(entry.record(tail).hash);
    record.length += entry.record(tail).length;
    for (size_t k = 0; k < value_count_; ++k) totals[k] += entry.stored_totals(tail)[k];
  }
  entry.signature = record.hash.value;
  totals_.insert(totals_.end(), totals, totals + value_count_);
}

HypothesisBatch::State HypothesisBatch::store(size_t index, float* values, Key& signature) {
  Entry& entry = entries_[index];
  double* stored = entry.stored_totals(*entry.hypothesis);
  for (size_t k = 0; k < value_count_; ++k) {
    values[k] = static_cast<float>(totals(index)[k] - stored[k]);
    stored[k] = totals(index)[k];
  }
  // Whole translations must all recombine into one, whatever their words.
  if (entry.hypothesis->rule) signature = extend(signature, entry.signature);
  entry.record(*entry.hypothesis).state = entry.state.get();
  return std::move(entry.state);
}

}  // namespace detg

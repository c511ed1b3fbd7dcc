#include "search/decoder.h"

#include <deque>
#include <set>

#include "search/batch_search.h"
#include "search/read_out.h"

namespace detg {
namespace {

void check(const SearchOptions& options) {
  if (!options.beam || !options.pop_limit || options.rule_limit < 1 ||
      !(options.threshold >= 0 && options.threshold <= 1)) {
    throw std::invalid_argument("search limits must be positive, and the threshold from 0 to 1");
  }
}

}  // namespace

std::vector<std::vector<Translation>> Decoder::translate(
    const std::vector<const Sentence*>& sentences, const std::vector<double>& weights,
    const std::vector<SearchOptions>& options, size_t count, bool with_steps) const {
  if (options.size() != sentences.size() ||
      std::count(sentences.begin(), sentences.end(), nullptr)) {
    throw std::invalid_argument("each sentence needs its search options");
  }
  std::for_each(options.begin(), options.end(), check);
  std::vector<std::vector<Translation>> lists(sentences.size());
  BatchSearch batch(features_);
  const auto search_together = [&](const std::vector<size_t>& indexes) {
    std::deque<BeamSearch> searches;
    std::vector<BeamSearch*> pointers;
    for (const size_t index : indexes) {
      pointers.push_back(&searches.emplace_back(*grammar_, features_, weights, *sentences[index],
                                                options[index], count > 1));
    }
    batch.run(pointers);
    for (const size_t index : indexes) {
      lists[index] = read_nbest(*grammar_, *sentences[index], searches.front().goal(),
                                weights.size(), count, with_steps);
      searches.pop_front();
    }
  };

  std::vector<size_t> together;
  for (size_t index = 0; index < sentences.size(); ++index) {
    if (!sentences[index]->tree.size()) {
      lists[index].emplace_back().values.resize(weights.size());
    } else if (batch.needs_batches()) {
      together.push_back(index);
    } else {
      search_together({index});
    }
  }
  if (!together.empty()) search_together(together);
  return lists;
}

std::unique_ptr<Forest> Decoder::forest(const Sentence& sentence,
                                        const std::vector<double>& weights,
                                        const SearchOptions& options) const {
  check(options);
  if (!sentence.tree.size()) throw std::invalid_argument("an empty sentence has no forest");
  return std::make_unique<Forest>(grammar_, features_, weights, sentence, options);
}

std::vector<std::tuple<int, WordId, float>> Decoder::link_scores(const Sentence& sentence,
                                                                 int rule_limit) const {
  Arena arena;
  std::map<std::pair<int, WordId>, float> best;
  for (const Rule* rule : grammar_->prepare(sentence, rule_limit, arena)->lexical_rules()) {
    if (rule->is_copy) continue;
    const float score =
        std::exp((rule->probabilities[kForward] + rule->probabilities[kBackward]) / 2);
    for (const Symbol& symbol : rule->target) {
      if (symbol.tie != Symbol::kLinked) continue;
      symbol.affiliation.for_each([&](int position) {
        float& kept = best[{position, symbol.word}];
        kept = std::max(kept, score / rule->source.size());
      });
    }
  }
  std::vector<std::tuple<int, WordId, float>> scores;
  for (const auto& [link, score] : best) scores.emplace_back(link.first, link.second, score);
  return scores;
}

Candidates Decoder::candidates(const Sentence& sentence, int rule_limit, bool with_strings) const {
  Arena arena;
  KeyMap<bool> seen;
  std::set<int32_t> affiliations;
  std::vector<Key> keys;
  std::vector<int32_t> positions, strings;
  std::vector<int64_t> offsets{0};
  for (const Rule* rule : grammar_->prepare(sentence, rule_limit, arena)->lexical_rules()) {
    for (const Symbol& symbol : rule->target) {
      if (symbol.tie == Symbol::kLinked) affiliations.insert(symbol.affiliation.number());
    }
    if (!with_strings) continue;
    for (const int position : rule->source) {
      const Key key = rule->word_string_key(position);
      if (std::exchange(seen[key], true)) continue;
      keys.push_back(key);
      positions.push_back(position);
      for (const Symbol& symbol : rule->target) {
        if (symbol.translates(position)) strings.push_back(symbol.word);
      }
      offsets.push_back(strings.size());
    }
  }
  return {std::move(keys), std::move(positions), std::move(strings), std::move(offsets),
          std::vector<int32_t>(affiliations.begin(), affiliations.end())};
}

}  // namespace detg

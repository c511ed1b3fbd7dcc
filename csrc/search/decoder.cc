#include "search/decoder.h"

#include <set>

#include "search/kbest.h"

namespace detg {
namespace {

void append_word(const Sentence& sentence, const Rule& rule, const Symbol& symbol,
                 Translation& translation) {
  const int position = length(translation.words);
  translation.words.push_back(symbol.word);
  for (const int source : rule.source) {
    if (symbol.tie == Symbol::kLinked && symbol.affiliation.has(source)) {
      translation.links.emplace_back(source, position);
    }
    if ((rule.is_copy || sentence.is_required(source)) &&
        sentence.find_copy(rule, source) == &symbol - rule.target.begin()) {
      translation.copies.emplace_back(source, position);
    }
  }
}

// A word that is tied to the next slot stays empty until that slot's first word comes.
void append_affiliation(const Symbol& symbol, std::vector<std::vector<int>>& affiliations) {
  std::vector<int> positions;
  if (symbol.tie == Symbol::kPreviousSlot) positions = affiliations.back();
  for (int k = 0; symbol.affiliation.mask >> k; ++k) {
    if (symbol.affiliation.mask >> k & 1) positions.push_back(symbol.affiliation.first + k);
  }
  affiliations.emplace_back();
  for (auto open = affiliations.rbegin(); open != affiliations.rend() && open->empty(); ++open) {
    *open = positions;
  }
}

void read_out(const Grammar& grammar, const Sentence& sentence, KBest& kbest,
              const KBest::Derivation& derivation, bool with_steps, Translation& translation) {
  const Hypothesis& step = *derivation.step;
  for (size_t index = 0; index < translation.values.size(); ++index) {
    translation.values[index] += step.values[index];
    if (step.rule) translation.values[index] += step.rule->values[index];
  }
  for (const Symbol& symbol : step.target()) {
    if (symbol.is_slot()) {
      read_out(grammar, sentence, kbest, kbest.tail(derivation, symbol.tail()), with_steps,
               translation);
    } else {
      append_word(sentence, *step.rule, symbol, translation);
      if (with_steps) append_affiliation(symbol, translation.affiliations);
    }
  }
  if (!with_steps || !step.rule) return;
  if (std::optional<Step> described = grammar.describe(step)) {
    described->values.assign(step.rule->values, step.rule->values + translation.values.size());
    translation.steps.push_back(std::move(*described));
  }
}

}  // namespace

std::vector<FeatureValue> Decoder::values() const {
  std::vector<FeatureValue> all;
  for (const auto& feature : features_) {
    for (const FeatureValue& value : feature->values()) all.push_back(value);
  }
  return all;
}

std::vector<Translation> Decoder::translate(const Sentence& sentence, Span<const double> weights,
                                            const SearchOptions& options, size_t count,
                                            bool with_steps) const {
  if (!options.beam || !options.pop_limit || options.rule_limit < 1 ||
      !(options.threshold >= 0 && options.threshold <= 1)) {
    throw std::invalid_argument("search limits must be positive, and the threshold from 0 to 1");
  }
  Translation blank;
  blank.values.resize(weights.size());
  if (!sentence.tree.size()) return {blank};

  Arena arena;
  LinearModel model(features_, weights, sentence);
  const std::unique_ptr<Proposer> proposer = grammar_->prepare(sentence, options.rule_limit, arena);
  const Hypothesis& goal = BeamSearch(*proposer, model, options, count > 1, arena).run();

  KBest kbest;
  std::vector<Translation> translations;
  while (translations.size() < count) {
    const KBest::Derivation* derivation = kbest.get(goal, translations.size());
    if (!derivation) break;
    Translation& translation = translations.emplace_back(blank);
    translation.score = derivation->score;
    read_out(*grammar_, sentence, kbest, *derivation, with_steps, translation);
    std::sort(translation.links.begin(), translation.links.end());
  }
  return translations;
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

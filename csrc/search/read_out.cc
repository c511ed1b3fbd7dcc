#include "search/read_out.h"

#include "search/kbest.h"

namespace detg {
namespace {

void append_word(const Sentence& sentence, const Rule& rule, const Symbol& symbol,
                 AlignedWords& text) {
  const int position = length(text.words);
  text.words.push_back(symbol.word);
  for (const int source : rule.source) {
    if (symbol.tie == Symbol::kLinked && symbol.affiliation.has(source)) {
      text.links.emplace_back(source, position);
    }
    if ((rule.is_copy || sentence.is_required(source)) &&
        sentence.find_copy(rule, source) == &symbol - rule.target.begin()) {
      text.copies.emplace_back(source, position);
    }
  }
}

// The affiliation of a word that is tied to the next slot stays empty until that slot's first word
// is appended.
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

struct DerivationReader {
  void read(const KBest::Derivation& derivation, Translation& translation) {
    const Hypothesis& step = *derivation.step;
    for (size_t index = 0; index < translation.values.size(); ++index) {
      translation.values[index] += step.values[index];
      if (step.rule) translation.values[index] += step.rule->values[index];
    }
    for (const Symbol& symbol : step.target()) {
      if (symbol.is_slot()) {
        read(kbest.tail(derivation, symbol.tail()), translation);
      } else {
        append_word(sentence, *step.rule, symbol, translation);
        if (with_trace) append_affiliation(symbol, translation.affiliations);
      }
    }
    if (!with_trace || !step.rule) return;
    if (std::optional<Step> described = grammar.describe(step)) {
      described->values.assign(step.rule->values, step.rule->values + translation.values.size());
      translation.steps.push_back(std::move(*described));
    }
  }

  const Grammar& grammar;
  const Sentence& sentence;
  const bool with_trace;
  KBest kbest{};
};

}  // namespace

AlignedWords aligned_words(const Sentence& sentence, const Hypothesis& hypothesis) {
  AlignedWords text;
  hypothesis.visit_words([&](const Rule& rule, const Symbol& symbol) {
    append_word(sentence, rule, symbol, text);
    append_affiliation(symbol, text.affiliations);
  });
  std::sort(text.links.begin(), text.links.end());
  return text;
}

std::vector<Translation> read_nbest(const Grammar& grammar, const Sentence& sentence,
                                    const Hypothesis& goal, size_t value_count, size_t count,
                                    bool with_trace) {
  DerivationReader reader{grammar, sentence, with_trace};
  std::vector<Translation> translations;
  while (translations.size() < count) {
    const KBest::Derivation* derivation = reader.kbest.get(goal, translations.size());
    if (!derivation) break;
    Translation& translation = translations.emplace_back();
    translation.values.resize(value_count);
    translation.score = derivation->score;
    reader.read(*derivation, translation);
    std::sort(translation.links.begin(), translation.links.end());
  }
  return translations;
}

}  // namespace detg

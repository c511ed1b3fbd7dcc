#include "features/correction_bonus.h"

#include "grammar/rule_kinds.h"

namespace detg {
namespace {

// These were fitted on dev, by learning each reference after translating its sentence. The first
// three are multiplied by strengths.
constexpr float kPerLink = 1.4f, kPerFurtherSourceWord = 3, kPerTargetWord = 1.4f;
constexpr float kPerNewPhrase = -1;

class BonusFunction : public FeatureFunction {
 public:
  BonusFunction(const Corrections& corrections, const RecentWords& recent)
      : recent_(recent.gains), per_word_(gain(recent_, -1, -1)) {
    for (const LearntPhrase& phrase : corrections.phrases) {
      phrases_[key_of(phrase.first, phrase.last, sequence_key(phrase.words))] = &phrase;
    }
    for (const auto& [position, word, strength] : corrections.links) {
      links_[key_of(position, word)] = strength;
    }
  }

  void score_rule(const Rule& rule, float* value) override {
    Key words = kEmptySequence;
    WordId previous = -1;
    for (const Symbol& symbol : rule.target) {
      words = extend(words, symbol.word);
      if (!symbol.is_slot()) *value += word_bonus(symbol, previous);
      previous = symbol.word;
    }
    const PhraseRule* phrase = PhraseRule::of(rule);
    if (!phrase) return;
    const int first = rule.source[0], last = first + length(rule.source) - 1;
    if (const auto* found = phrases_.find(key_of(first, last, words))) {
      const float size =
          kPerFurtherSourceWord * (last - first) + kPerTargetWord * length(rule.target);
      *value +=
          (*found)->strength * size + (*found)->insistence + kPerNewPhrase * phrase->is_learnt;
    }
  }

 private:
  static float gain(const KeyMap<float>& gains, int first, WordId second) {
    const float* found = gains.find(key_of(first, second));
    return found ? *found : 0;
  }

  float word_bonus(const Symbol& symbol, WordId previous) const {
    float link = 0;
    symbol.affiliation.for_each([&](int position) {
      if (symbol.tie == Symbol::kLinked) link = std::max(link, gain(links_, position, symbol.word));
    });
    const float pair = previous < 0 ? 0 : gain(recent_, previous, symbol.word);
    return kPerLink * link + gain(recent_, -1, symbol.word) + pair + per_word_;
  }

  const KeyMap<float>& recent_;
  const float per_word_;
  KeyMap<const LearntPhrase*> phrases_;
  KeyMap<float> links_;
};

}  // namespace

std::unique_ptr<FeatureFunction> CorrectionBonus::prepare(const Sentence& sentence) const {
  return std::make_unique<BonusFunction>(sentence.columns.corrections,
                                         sentence.annotation<RecentWords>(*this));
}

}  // namespace detg

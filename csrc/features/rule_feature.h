// The shortest way to a feature: one whose values depend on nothing but the rule and the sentence.
#pragma once

#include "grammar/rule_kinds.h"
#include "search/feature.h"

namespace detg {

class RuleFeature : public Feature {
 public:
  virtual void score(const Sentence& sentence, const Rule& rule, float* values) const = 0;

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const final {
    struct Adapter : FeatureFunction {
      Adapter(const RuleFeature& feature, const Sentence& sentence)
          : feature(feature), sentence(sentence) {}
      void score_rule(const Rule& rule, float* values) override {
        feature.score(sentence, rule, values);
      }
      const RuleFeature& feature;
      const Sentence& sentence;
    };
    return std::make_unique<Adapter>(*this, sentence);
  }
};

}  // namespace detg

// Counts the rules that write more than three words.
#pragma once

#include "features/rule_feature.h"

namespace detg {

class LongRules : public RuleFeature {
 public:
  std::vector<FeatureValue> values() const override { return {{"long_rules", 0.0}}; }

  void score(const Sentence&, const Rule& rule, float* values) const override {
    *values = rule.word_count() > 3;
  }
};

}  // namespace detg

// Relative frequencies and lexical weights in both directions, as the table gives them.
#pragma once

#include <algorithm>

#include "features/rule_feature.h"

namespace detg {

class EdgeProbabilities : public RuleFeature {
 public:
  std::vector<FeatureValue> values() const override {
    return {{"edge_forward", 0.05},
            {"edge_backward", 0.005},
            {"edge_lexical_forward", 0.002},
            {"edge_lexical_backward", 0.002}};
  }

  void score(const Sentence&, const Rule& rule, float* values) const override {
    if (rule.is_edge()) std::copy(rule.probabilities.begin(), rule.probabilities.end(), values);
  }
};

// A word rule counts as a phrase of one word.
class PhraseProbabilities : public RuleFeature {
 public:
  std::vector<FeatureValue> values() const override {
    return {{"phrase_forward", 0.04},
            {"phrase_backward", 0.04},
            {"phrase_lexical_forward", 0.03},
            {"phrase_lexical_backward", 0.03}};
  }

  void score(const Sentence&, const Rule& rule, float* values) const override {
    if (!rule.is_edge()) std::copy(rule.probabilities.begin(), rule.probabilities.end(), values);
  }
};

}  // namespace detg

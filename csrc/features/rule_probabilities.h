// Relative frequencies and lexical weights in both directions, as the table gives them.
#pragma once

#include <algorithm>

#include "features/rule_feature.h"

namespace detg {

// Each sort of rule has weights of its own: a general rule's backward probability is tiny, and
// says something other than a word's does.
class RuleProbabilities : public RuleFeature {
 public:
  std::vector<FeatureValue> values() const override {
    return {{sort_ + "_forward", weights_[kForward]},
            {sort_ + "_backward", weights_[kBackward]},
            {sort_ + "_lexical_forward", weights_[kLexicalForward]},
            {sort_ + "_lexical_backward", weights_[kLexicalBackward]}};
  }

  void score(const Sentence&, const Rule& rule, float* values) const override {
    if (covers(rule)) std::copy(rule.probabilities.begin(), rule.probabilities.end(), values);
  }

 protected:
  RuleProbabilities(std::string sort, std::array<double, 4> initial_weights)
      : sort_(std::move(sort)), weights_(initial_weights) {}
  virtual bool covers(const Rule& rule) const = 0;

 private:
  const std::string sort_;
  const std::array<double, 4> weights_;
};

// A word rule counts as a phrase of one word.
struct PhraseProbabilities : RuleProbabilities {
  PhraseProbabilities() : RuleProbabilities("phrase", {0.04, 0.04, 0.03, 0.03}) {}
  bool covers(const Rule& rule) const override {
    return !EdgeRule::of(rule) && rule.kind != RuleKind::kFragment && rule.kind != RuleKind::kShell;
  }
};

struct EdgeProbabilities : RuleProbabilities {
  EdgeProbabilities() : RuleProbabilities("edge", {0.1, 0.005, 0.002, 0.002}) {}
  bool covers(const Rule& rule) const override { return EdgeRule::of(rule); }
};

struct FragmentProbabilities : RuleProbabilities {
  FragmentProbabilities() : RuleProbabilities("fragment", {0.06, 0.005, 0.04, 0.05}) {}
  bool covers(const Rule& rule) const override { return rule.kind == RuleKind::kFragment; }
};

struct ShellProbabilities : RuleProbabilities {
  ShellProbabilities() : RuleProbabilities("shell", {0.06, 0.005, 0.04, 0.05}) {}
  bool covers(const Rule& rule) const override { return rule.kind == RuleKind::kShell; }
};

}  // namespace detg

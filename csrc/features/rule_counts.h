// How many rules of each sort a derivation uses, and how many words it writes.
#pragma once

#include "features/rule_feature.h"

namespace detg {

class EdgeCounts : public RuleFeature {
 public:
  std::vector<FeatureValue> values() const override {
    return {{"edge_rules", 0.05},
            {"fixed_phrases", 0.01},
            {"pseudo_rules", -0.15},
            {"deleted_words", -0.1},
            {"target_words", 0.25}};
  }

  void score(const Sentence&, const Rule& rule, float* values) const override {
    const bool pseudo = rule.kind == RuleKind::kPseudoEdge || rule.kind == RuleKind::kCopy;
    values[0] = EdgeRule::of(rule) && !pseudo;
    values[1] = rule.kind == RuleKind::kPhrase;
    values[2] = pseudo;
    values[3] = rule.kind == RuleKind::kDeletion;
    values[4] = rule.word_count();
  }
};

class FragmentCounts : public RuleFeature {
 public:
  std::vector<FeatureValue> values() const override {
    return {
        {"rules", 0.01}, {"pseudo_rules", -0.15}, {"deleted_words", -0.1}, {"target_words", 0.25}};
  }

  void score(const Sentence&, const Rule& rule, float* values) const override {
    const bool pseudo = rule.kind == RuleKind::kPseudoFragment || rule.kind == RuleKind::kCopy;
    values[0] = !pseudo && rule.kind != RuleKind::kGlue;
    values[1] = pseudo;
    values[2] = rule.deleted_words();
    values[3] = rule.word_count();
  }
};

// Dep2Str's ways to do without a rule for a whole fragment.
class PieceCounts : public RuleFeature {
 public:
  std::vector<FeatureValue> values() const override {
    return {{"fixed_phrases", 0.01}, {"shells", 0}, {"glued_dependents", -0.1}};
  }

  void score(const Sentence&, const Rule& rule, float* values) const override {
    values[0] = rule.kind == RuleKind::kPhrase;
    values[1] = rule.kind == RuleKind::kShell;
    values[2] = rule.kind == RuleKind::kGlue;
  }
};

}  // namespace detg

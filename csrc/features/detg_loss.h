// DETG's loss, over the edges of the tree. The network has run before search.
//
// The loss is a sum of parts, so each is charged where it is decided. A word's string is charged,
// for all the edges that the word is part of, by the rule that writes it ("detg.string_losses",
// parallel to the "detg.keys" from Decoder::candidates). Side and adjacency are charged by the
// edge rule ("detg.orientation_losses", four for each dependent).
#pragma once

#include "base/key_map.h"
#include "grammar/rule_kinds.h"
#include "search/feature.h"

namespace detg {

class DetgLoss : public Feature {
 public:
  std::vector<FeatureValue> values() const override { return {{"detg", -0.02}}; }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<LossLookup>(sentence.inputs);
  }

 private:
  class LossLookup : public FeatureFunction {
   public:
    explicit LossLookup(const Arrays& inputs)
        : orientations_(inputs.get<float>("detg.orientation_losses")) {
      const auto keys = inputs.get<Key>("detg.keys");
      const auto losses = inputs.get<float>("detg.string_losses");
      for (size_t index = 0; index < keys.size(); ++index) strings_[keys[index]] = losses.at(index);
    }

    void score_rule(const Rule& rule, float* values) override {
      if (const EdgeRule* edge = EdgeRule::of(rule); edge && edge->orientation != kDropped) {
        *values = orientations_.at(4 * edge->dependent + edge->orientation);
      }
      for (const int position : rule.source) {
        const float* loss = strings_.find(rule.word_string_key(position));
        if (!loss) throw std::invalid_argument("DETG has not scored one of the rules");
        *values += *loss;
      }
    }

   private:
    Span<const float> orientations_;
    KeyMap<float> strings_;
  };
};

}  // namespace detg

// DETG's loss, over the edges of the tree. The network has run before search.
//
// The loss is a sum of parts, so each is charged where it is decided. A word's string is charged,
// for all the edges that the word is part of, by the rule that writes it. Side and adjacency are
// charged by the edge rule.
#pragma once

#include "base/key_map.h"
#include "grammar/rule_kinds.h"
#include "search/feature.h"

namespace detg {

struct EdgeLosses : Annotation {
  // The keys are those of Candidates. Each dependent has a row of four orientation losses.
  EdgeLosses(Array<Key> keys, Array<float> string_losses, Array2D<float> orientation_losses)
      : strings(keys.size()), orientations(std::move(orientation_losses)) {
    for (size_t index = 0; index < keys.size(); ++index)
      strings[keys[index]] = string_losses.at(index);
  }

  KeyMap<float> strings;
  Array2D<float> orientations;
};

class DetgLoss : public Feature {
 public:
  std::vector<FeatureValue> values() const override { return {{"detg", -0.02}}; }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<LossLookup>(sentence.annotation<EdgeLosses>(*this));
  }

 private:
  class LossLookup : public FeatureFunction {
   public:
    explicit LossLookup(const EdgeLosses& losses) : losses_(losses) {}

    void score_rule(const Rule& rule, float* values) override {
      if (const EdgeRule* edge = EdgeRule::of(rule); edge && edge->orientation != kDropped) {
        *values = losses_.orientations.at(edge->dependent).at(edge->orientation);
      }
      for (const int position : rule.source) {
        const float* loss = losses_.strings.find(rule.word_string_key(position));
        if (!loss) throw std::invalid_argument("DETG has not scored one of the rules");
        *values += *loss;
      }
    }

   private:
    const EdgeLosses& losses_;
  };
};

}  // namespace detg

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
  // The keys are those of Candidates. A string has a loss as a head and one as a dependent. Each
  // dependent has a loss for side and one for adjacency, in each of four orientations.
  EdgeLosses(Array<Key> keys, Array2D<float> string_losses, Array2D<float> orientation_losses)
      : strings(keys.size()), orientations(std::move(orientation_losses)) {
    for (size_t index = 0; index < keys.size(); ++index)
      strings[keys[index]] = {string_losses.at(index).at(0), string_losses.at(index).at(1)};
  }

  KeyMap<std::array<float, 2>> strings;
  Array2D<float> orientations;
};

class DetgLoss : public Feature {
 public:
  explicit DetgLoss(bool separate) : separate_(separate) {}

  std::vector<FeatureValue> values() const override {
    if (!separate_) return {{"detg", -0.02}};
    return {{"detg_head", -0.02},
            {"detg_dependent", -0.02},
            {"detg_side", -0.02},
            {"detg_adjacency", -0.02}};
  }

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<LossLookup>(sentence.annotation<EdgeLosses>(*this), separate_);
  }

 private:
  class LossLookup : public FeatureFunction {
   public:
    LossLookup(const EdgeLosses& losses, bool separate) : losses_(losses), separate_(separate) {}

    void score_rule(const Rule& rule, float* values) override {
      const auto charge = [&](int part, float loss) { values[separate_ ? part : 0] += loss; };
      if (const EdgeRule* edge = EdgeRule::of(rule); edge && edge->orientation != kDropped) {
        const Span<const float> row = losses_.orientations.at(edge->dependent);
        for (const int k : {0, 1}) charge(2 + k, row.at(2 * edge->orientation + k));
      }
      for (const int position : rule.source) {
        const auto* losses = losses_.strings.find(rule.word_string_key(position));
        if (!losses) throw std::invalid_argument("DETG has not scored one of the rules");
        for (const int k : {0, 1}) charge(k, (*losses)[k]);
      }
    }

   private:
    const EdgeLosses& losses_;
    const bool separate_;
  };

  const bool separate_;
};

}  // namespace detg

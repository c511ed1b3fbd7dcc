// A joint language model's score of the translation, added up inside search.
//
// A hypothesis remembers its first and last three words, with their affiliations. A word's score
// is final once it has three words before it. Until then it has an estimate, from the history that
// there is, which is taken back when more arrives. The end of the sentence is scored as an
// unaligned word.
#pragma once

#include "neural/joint_network.h"
#include "search/feature.h"

namespace detg {

class JointLm : public Feature {
 public:
  JointLm(std::string name, std::shared_ptr<const JointNetwork> network)
      : name_(std::move(name)), network_(std::move(network)) {}

  std::vector<FeatureValue> values() const override { return {{name_, 0.05}}; }
  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override;

 private:
  const std::string name_;
  const std::shared_ptr<const JointNetwork> network_;
};

}  // namespace detg

// A bonus for the rules that agree with a user's corrections. Its unit is that of the n-gram
// model's natural logarithms.
#pragma once

#include "base/key_map.h"
#include "search/feature.h"

namespace detg {

// What the words of the latest corrections gain, alone and in pairs, whatever their source.
struct RecentWords : Annotation {
  // Each row of `pairs` has a word after another, or after -1 if it counts alone. The row
  // -1, -1 is for every word.
  RecentWords(const Array2D<WordId>& pairs, const Array<float>& given) : gains(pairs.rows()) {
    for (size_t k = 0; k < pairs.rows(); ++k)
      gains[key_of(pairs[k].at(0), pairs[k].at(1))] = given.at(k);
  }

  KeyMap<float> gains;
};

class CorrectionBonus : public Feature {
 public:
  std::vector<FeatureValue> values() const override { return {{"corrections", 1}}; }
  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override;
};

}  // namespace detg

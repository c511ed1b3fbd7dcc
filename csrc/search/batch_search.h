// The searches of several sentences, advancing in step so that each HypothesisFeature is called
// once per stage for all of them. No search is affected by the others.
#pragma once

#include "search/beam_search.h"

namespace detg {

class BatchSearch {
 public:
  explicit BatchSearch(const Features& features);

  // Without hypothesis features nothing is gained, and one sentence at a time takes less memory.
  bool needs_batches() const { return !cheap_.empty() || !costly_.empty(); }

  // Takes each search to where its goal can be read. The searches must be destroyed before this
  // object is, since they hold its functions' states.
  void run(const std::vector<BeamSearch*>& searches);

 private:
  struct Part {
    size_t feature, value_count;
    std::unique_ptr<HypothesisFunction> function;
  };

  static void apply(const std::vector<Part>& parts,
                    void (HypothesisFunction::*step)(HypothesisBatch&),
                    const std::vector<BeamSearch*>& searches);

  std::vector<Part> cheap_, costly_;
};

}  // namespace detg

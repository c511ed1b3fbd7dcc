#include "search/batch_search.h"

namespace detg {

BatchSearch::BatchSearch(const Features& features) {
  for (size_t number = 0; number < features.size(); ++number) {
    if (const auto* feature = dynamic_cast<const HypothesisFeature*>(features[number].get())) {
      (feature->is_costly() ? costly_ : cheap_)
          .push_back({number, feature->values().size(), feature->prepare_batch()});
    }
  }
}

void BatchSearch::run(const std::vector<BeamSearch*>& searches) {
  std::vector<BeamSearch*> active = searches;
  const auto start_stage = [&] {
    const auto is_done = [](BeamSearch* search) { return !search->propose(); };
    active.erase(std::remove_if(active.begin(), active.end(), is_done), active.end());
    return !active.empty();
  };
  while (start_stage()) {
    apply(cheap_, &HypothesisFunction::score, active);
    if (!costly_.empty()) {
      for (BeamSearch* search : active) search->shortlist();
      apply(costly_, &HypothesisFunction::score, active);
    }
    for (BeamSearch* search : active) search->select();
  }
  for (BeamSearch* search : searches) search->propose_endings();
  apply(cheap_, &HypothesisFunction::finish, searches);
  apply(costly_, &HypothesisFunction::finish, searches);
}

void BatchSearch::apply(const std::vector<Part>& parts,
                        void (HypothesisFunction::*step)(HypothesisBatch&),
                        const std::vector<BeamSearch*>& searches) {
  for (const Part& part : parts) {
    HypothesisBatch batch(part.value_count);
    for (BeamSearch* search : searches) search->add_to(batch, part.feature);
    ((*part.function).*step)(batch);
    size_t next = 0;
    for (BeamSearch* search : searches) next = search->take_from(batch, part.feature, next);
  }
}

}  // namespace detg

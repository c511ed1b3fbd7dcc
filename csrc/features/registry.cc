#include "features/registry.h"

#include "features/detg_loss.h"
#include "features/fertility.h"
#include "features/joint_lm.h"
#include "features/language_model.h"
#include "features/reference_ngrams.h"
#include "features/rule_counts.h"
#include "features/rule_probabilities.h"
#include "features/span_features.h"
#include "features/word_order.h"

namespace detg {
namespace {

template <typename Kind>
std::shared_ptr<Feature> make([[maybe_unused]] const Arrays& arrays) {
  if constexpr (std::is_constructible_v<Kind, Arrays>) {
    return std::make_shared<Kind>(arrays);
  } else {
    return std::make_shared<Kind>();
  }
}

using Maker = std::shared_ptr<Feature> (*)(const Arrays&);

constexpr std::pair<const char*, Maker> kFeatures[] = {
    {"edge_probabilities", make<EdgeProbabilities>},
    {"phrase_probabilities", make<PhraseProbabilities>},
    {"fragment_probabilities", make<FragmentProbabilities>},
    {"edge_counts", make<EdgeCounts>},
    {"fragment_counts", make<FragmentCounts>},
    {"span_counts", make<SpanCounts>},
    {"rarity", make<Rarity>},
    {"word_order", make<WordOrder>},
    {"language_model", make<LanguageModel>},
    {"detg", make<DetgLoss>},
    {"joint_lm", make<JointLm>},
    {"bilstm_order", make<BilstmOrder>},
    {"bilstm_fertility", make<BilstmFertility>},
    {"reference_ngrams", make<ReferenceNgrams>},
};

}  // namespace

std::vector<std::string> feature_names() {
  std::vector<std::string> names;
  for (const auto& feature : kFeatures) names.push_back(feature.first);
  return names;
}

std::shared_ptr<Feature> make_feature(const std::string& name, const Arrays& arrays) {
  for (const auto& [known, maker] : kFeatures) {
    if (name == known) return maker(arrays);
  }
  throw std::invalid_argument("there is no feature named '" + name + "'");
}

}  // namespace detg

#pragma once

#include "search/feature.h"

namespace detg {

std::vector<std::string> feature_names();

// `arrays` holds the feature's model, if it has one.
std::shared_ptr<Feature> make_feature(const std::string& name, const Arrays& arrays);

}  // namespace detg

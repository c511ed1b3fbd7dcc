// The learnt weights of a stored model, at one byte each.
#pragma once

#include <cmath>
#include <optional>

#include "base/array.h"
#include "base/checks.h"

namespace detg {

struct StoredWeights {
  std::optional<LazyArray<float>> exact;   // version 1 of a model has only these
  std::optional<LazyArray<int8_t>> codes;  // multiples of the step
  std::optional<Array<float>> step;        // one number

  template <typename Weights>
  static StoredWeights of(const Weights& weights) {
    float largest = 1e-6f;
    for (const float weight : weights) largest = std::max(largest, std::abs(weight));
    const float step = largest / INT8_MAX;
    std::vector<int8_t> codes;
    codes.reserve(weights.size());
    for (const float weight : weights) codes.push_back(std::lround(weight / step));
    return {{}, std::move(codes), std::vector{step}};
  }

  void check() const {
    if (!exact && !(codes && step)) throw std::invalid_argument("weights are missing");
    if (!size()) throw std::invalid_argument("'weights' is empty");
    if (step) check_length("step", step->size(), 1);
  }

  size_t size() const { return exact ? exact->size() : codes->size(); }
  float operator[](size_t index) const {
    return exact ? (*exact)[index] : (*codes)[index] * (*step)[0];
  }
};

}  // namespace detg

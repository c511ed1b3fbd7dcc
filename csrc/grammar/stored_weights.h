// The learnt weights of a stored model, at one byte each.
#pragma once

#include <optional>

#include "base/array.h"
#include "base/checks.h"
#include "base/quantise.h"

namespace detg {

struct StoredWeights {
  std::optional<LazyArray<float>> exact;   // version 1 of a model has only these
  std::optional<LazyArray<int8_t>> codes;  // multiples of the step
  std::optional<Array<float>> step;        // one number

  template <typename Weights>
  static StoredWeights of(const Weights& weights) {
    auto [codes, step] = quantise(weights.size(), [&](size_t k) -> float { return weights[k]; });
    return {{}, std::move(codes), std::vector{step}};
  }

  void check() const {
    if (!exact && !(codes && step)) throw std::invalid_argument("weights are missing");
    if (!size()) throw std::invalid_argument("'weights' is empty");
    if (step) check_length("step", step->size(), 1);
  }

  size_t size() const { return exact ? exact->size() : codes->size(); }
  void prefetch(size_t index) const { exact ? exact->prefetch(index) : codes->prefetch(index); }
  float operator[](size_t index) const {
    return exact ? (*exact)[index] : (*codes)[index] * (*step)[0];
  }
};

}  // namespace detg

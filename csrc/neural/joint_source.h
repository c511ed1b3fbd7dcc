// What a joint model's graph has computed of one source sentence before search.
#pragma once

#include <optional>

#include "neural/matrix.h"
#include "search/sentence.h"

namespace detg {

struct JointSource : Annotation {};

// What each affiliation adds to the hidden layer, as a word's own and as that of the word before.
struct SourceTerms : JointSource {
  SourceTerms(Array<int32_t> numbers, Array2D<float> own_terms,
              std::optional<Array2D<float>> previous_terms)
      : affiliations(std::move(numbers)), own(std::move(own_terms)) {
    if (previous_terms) previous = *previous_terms;
  }

  Array<int32_t> affiliations;  // sorted, as Affiliation::number gives them
  Matrix own, previous;
};

// inCNN's first layer, before the history's signal is added to it.
struct SourceWindows : JointSource {
  SourceWindows(Array2D<float> first_sums, Array<float> local_gates, Array<float> copies)
      : sums(std::move(first_sums)), gates(std::move(local_gates)), log_copies(std::move(copies)) {}

  Matrix sums;              // for each position, before the activation
  Array<float> gates;       // for each pair of positions
  Array<float> log_copies;  // how many windows of the second layer each one stands for
};

}  // namespace detg

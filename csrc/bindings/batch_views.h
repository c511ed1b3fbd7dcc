// What a Python feature can read of the rules and hypotheses that it is scoring. Each column is
// made only when it is asked for. fairseq_detg/decoder/features/batches.py wraps these views.
#pragma once

#include "bindings/bindings.h"
#include "search/hypothesis_feature.h"

namespace detg {

// Python's own object for a sentence.
struct PythonAnnotation : Annotation {
  explicit PythonAnnotation(py::object given) : object(std::move(given)) {}

  py::object object;
};

// Python may keep a view for longer than search keeps what it shows. Search then empties the view,
// and reading it raises an error.
struct RuleView {
  struct Row {
    const Rule* rule;
    py::handle sentence;
  };

  std::optional<std::vector<Row>> rows;
};

// Its rows are the hypotheses' last rules.
struct HypothesisView : RuleView {
  HypothesisBatch* batch = nullptr;
  size_t value_count = 0;
};

}  // namespace detg

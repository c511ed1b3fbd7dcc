// Each function adds one part of the core to the Python module.
#pragma once

#include "bindings/casters.h"
#include "bindings/fields.h"

namespace detg {

namespace py = pybind11;
using namespace py::literals;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

void bind_storage(py::module_& module);
void bind_corpus(py::module_& module);
void bind_parser(py::module_& module);
void bind_grammar(py::module_& module);
void bind_language_model(py::module_& module);
void bind_derivations(py::module_& module);
void bind_features(py::module_& module);
void bind_batch_views(py::module_& module);
void bind_python_features(py::module_& module);
void bind_sentence(py::module_& module);
void bind_decoder(py::module_& module);
void bind_neural(py::module_& module);
void bind_tuning(py::module_& module);

}  // namespace detg

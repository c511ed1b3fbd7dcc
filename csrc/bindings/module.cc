// The core as a Python module. `make stubs` writes fairseq_detg/_core.pyi from it.
#include "bindings/bindings.h"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core. The headers in csrc/ say what each part does.";
  detg::bind_storage(module);
  detg::bind_corpus(module);
  detg::bind_parser(module);
  detg::bind_grammar(module);
  detg::bind_language_model(module);
  detg::bind_derivations(module);
  detg::bind_features(module);
  detg::bind_batch_views(module);
  detg::bind_python_features(module);
  detg::bind_sentence(module);
  detg::bind_decoder(module);
  detg::bind_neural(module);
  detg::bind_tuning(module);
}

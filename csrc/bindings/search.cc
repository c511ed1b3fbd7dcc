// Binds features, the decoder and what it returns.
#include "bindings/bindings.h"
#include "features/registry.h"
#include "search/decoder.h"

namespace detg {

void bind_derivations(py::module_& module) {
  py::class_<Step>(module, "Step")
      .def_readonly("kind", &Step::kind)
      .def_readonly("head", &Step::head)
      .def_readonly("positions", &Step::positions)
      .def_readonly("orientation", &Step::orientation)
      .def_readonly("words", &Step::words)
      .def_readonly("slots", &Step::slots)
      .def_readonly("values", &Step::values)
      .def_readonly("origin", &Step::origin)
      .def_readonly("bounds", &Step::bounds);
  py::class_<Translation>(module, "Translation")
      .def_readonly("words", &Translation::words)
      .def_readonly("affiliations", &Translation::affiliations)
      .def_readonly("copies", &Translation::copies)
      .def_readonly("links", &Translation::links)
      .def_readonly("values", &Translation::values)
      .def_readonly("score", &Translation::score)
      .def_readonly("steps", &Translation::steps);
}

void bind_decoder(py::module_& module) {
  module.attr("MAX_SENTENCE_WORDS") = kMaxSentenceWords;
  module.def("feature_names", &feature_names);
  py::class_<Feature, std::shared_ptr<Feature>>(module, "Feature")
      .def(py::init(&make_feature), "name"_a, "arrays"_a);
  py::class_<SearchOptions>(module, "SearchOptions")
      .def(py::init<size_t, double, size_t, int>(), "beam"_a, "threshold"_a, "pop_limit"_a,
           "rule_limit"_a);
  py::class_<Decoder>(module, "Decoder")
      .def(py::init<std::shared_ptr<const Grammar>, Features>())
      .def("initial_weights",
           [](const Decoder& decoder) {
             py::dict weights;
             for (const auto& [name, weight] : decoder.values()) weights[name.c_str()] = weight;
             return weights;
           })
      .def(
          "translate",
          [](const Decoder& decoder, const Arrays& sentence, const std::vector<double>& weights,
             const SearchOptions& options, size_t count, bool with_steps) {
            return decoder.translate(Sentence(sentence), weights, options, count, with_steps);
          },
          WithoutGil())
      .def(
          "candidates",
          [](const Decoder& decoder, const Arrays& sentence, int rule_limit, bool with_strings) {
            return decoder.candidates(Sentence(sentence), rule_limit, with_strings);
          },
          WithoutGil());
}

}  // namespace detg

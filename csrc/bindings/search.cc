// Binds features, the decoder and what it returns.
#include "bindings/bindings.h"
#include "features/registry.h"
#include "search/decoder.h"

namespace detg {

void bind_derivations(py::module_& module) {
  py::enum_<RuleKind>(module, "RuleKind")
      .value("word", RuleKind::kWord)
      .value("deletion", RuleKind::kDeletion)
      .value("copy", RuleKind::kCopy)
      .value("phrase", RuleKind::kPhrase)
      .value("lexical_edge", RuleKind::kLexicalEdge)
      .value("general_head_edge", RuleKind::kGeneralHeadEdge)
      .value("general_dependent_edge", RuleKind::kGeneralDependentEdge)
      .value("pseudo_edge", RuleKind::kPseudoEdge)
      .value("fragment", RuleKind::kFragment)
      .value("pseudo_fragment", RuleKind::kPseudoFragment)
      .value("glue", RuleKind::kGlue)
      .value("swap", RuleKind::kSwap)
      .value("join", RuleKind::kJoin)
      .value("append", RuleKind::kAppend);
  py::enum_<Orientation>(module, "Orientation")
      .value("left_apart", kLeftApart)
      .value("left_adjacent", kLeftAdjacent)
      .value("right_apart", kRightApart)
      .value("right_adjacent", kRightAdjacent)
      .value("dropped", kDropped);
  py::class_<Step>(module, "Step")
      .def_readonly("kind", &Step::kind)
      .def_readonly("head", &Step::head)
      .def_readonly("dependent", &Step::dependent)
      .def_readonly("source", &Step::source)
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

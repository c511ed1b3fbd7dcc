// Binds the joint models' networks, and what they need to know of each sentence.
#include "bindings/feature_classes.h"
#include "features/joint_lm.h"

namespace detg {
namespace {

using Floats = Array2D<float>;

// Each query is a row: three history words, the word, its affiliation and that of the word before.
Array<float> look_up(const JointNetwork& network, const JointSource& source,
                     const Array2D<int32_t>& rows, size_t batch_size) {
  if (rows.columns() != 6) throw std::invalid_argument("a query has six numbers");
  JointNetwork::Lookup lookup(network, source);
  std::vector<JointNetwork::Query> queries;
  std::vector<float> all, scores;
  for (size_t index = 0; index < rows.rows(); ++index) {
    const Span<const int32_t> row = rows[index];
    queries.push_back({{row[0], row[1], row[2]}, row[3], row[4], row[5]});
    if (queries.size() < batch_size && index + 1 < rows.rows()) continue;
    lookup.score(queries, scores);
    all.insert(all.end(), scores.begin(), scores.end());
    queries.clear();
  }
  return all;
}

}  // namespace

void bind_neural(py::module_& module) {
  module.def("kernel_names", &kernel_names);
  py::enum_<Activation>(module, "Activation")
      .value("sigmoid", Activation::kSigmoid)
      .value("tanh", Activation::kTanh);

  AnnotationClass<JointSource>(module, "JointSource");
  py::class_<SourceTerms, JointSource, std::shared_ptr<SourceTerms>>(module, "SourceTerms")
      .def(py::init<Array<int32_t>, Floats, std::optional<Floats>>(), "affiliations"_a, "own"_a,
           "previous"_a);
  py::class_<SourceWindows, JointSource, std::shared_ptr<SourceWindows>>(module, "SourceWindows")
      .def(py::init<Floats, Array<float>, Array<float>>(), "sums"_a, "gates"_a, "log_copies"_a);

  py::class_<EncoderWeights>(module, "EncoderWeights")
      .def(py::init<Floats, Floats, Floats, Floats, Floats, std::optional<Floats>, bool, int>(),
           "signal"_a, "first"_a, "second"_a, "global_gate"_a, "last"_a, "deep_signal"_a,
           "local_pooling"_a, "global_pooling"_a);
  py::class_<JointNetwork, std::shared_ptr<JointNetwork>>(module, "JointNetwork")
      .def(py::init([](Floats history_embeddings, Floats history, std::optional<Floats> top,
                       Floats output, Array<float> output_bias, Array<int32_t> numbers,
                       Activation activation, bool is_gated, bool uses_affiliations,
                       bool uses_previous, std::optional<EncoderWeights> encoder,
                       const std::string& kernels) {
             return std::make_shared<JointNetwork>(
                 JointWeights{history_embeddings, history, top, output, output_bias, numbers,
                              activation, is_gated, uses_affiliations, uses_previous, encoder},
                 kernels_named(kernels));
           }),
           "history_embeddings"_a, "history"_a, "top"_a, "output"_a, "output_bias"_a, "numbers"_a,
           "activation"_a, "is_gated"_a, "uses_affiliations"_a, "uses_previous"_a, "encoder"_a,
           "kernels"_a)
      // For checking and timing look-ups outside search.
      .def("look_up", &look_up, "source"_a, "queries"_a, "batch_size"_a, WithoutGil());
  FeatureClass<JointLm>(module, "JointLm")
      .def(py::init<std::string, std::shared_ptr<JointNetwork>>(), "name"_a,
           "network"_a.none(false));
}

}  // namespace detg

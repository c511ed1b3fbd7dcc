// Binds the features that the core computes, and what they need to know of each sentence.
#include "bindings/feature_classes.h"
#include "features/correction_bonus.h"
#include "features/detg_loss.h"
#include "features/fertility.h"
#include "features/language_model.h"
#include "features/reference_ngrams.h"
#include "features/rule_counts.h"
#include "features/rule_probabilities.h"
#include "features/span_features.h"
#include "features/word_choice.h"
#include "features/word_estimates.h"
#include "features/word_order.h"

namespace detg {
namespace {

void bind_count_based_features(py::module_& module) {
  FeatureClass<EdgeProbabilities>(module, "EdgeProbabilities").def(py::init());
  FeatureClass<PhraseProbabilities>(module, "PhraseProbabilities").def(py::init());
  FeatureClass<FragmentProbabilities>(module, "FragmentProbabilities").def(py::init());
  FeatureClass<ShellProbabilities>(module, "ShellProbabilities").def(py::init());
  FeatureClass<PieceCounts>(module, "PieceCounts").def(py::init());
  FeatureClass<EdgeCounts>(module, "EdgeCounts").def(py::init());
  FeatureClass<FragmentCounts>(module, "FragmentCounts").def(py::init());
  FeatureClass<SpanCounts>(module, "SpanCounts").def(py::init());
  FeatureClass<CorrectionBonus>(module, "CorrectionBonus").def(py::init());
  AnnotationClass<RecentWords>(module, "RecentWords")
      .def(py::init<Array2D<WordId>, Array<float>>(), "pairs"_a, "gains"_a);
  FeatureClass<Rarity>(module, "Rarity").def(py::init());
  FeatureClass<WordOrder>(module, "WordOrder").def(py::init<OrderModel>(), "model"_a);
  FeatureClass<WordChoice>(module, "WordChoice").def(py::init<ChoiceModel>(), "model"_a);
  FeatureClass<LanguageModel>(module, "LanguageModel")
      .def(py::init<const NgramModel&, Array<WordId>>(), "model"_a, "word_map"_a)
      .def("next_words", &LanguageModel::next_words, "histories"_a, "parents"_a, "words"_a);
  FeatureClass<ReferenceNgrams>(module, "ReferenceNgrams").def(py::init());
  AnnotationClass<Reference>(module, "Reference").def(py::init<Array<WordId>>(), "words"_a);
}

void bind_scorer_features(py::module_& module) {
  FeatureClass<DetgLoss>(module, "DetgLoss").def(py::init<bool>(), "separate"_a);
  AnnotationClass<EdgeLosses>(module, "EdgeLosses")
      .def(py::init<Array<Key>, Array2D<float>, Array2D<float>>(), "keys"_a, "string_losses"_a,
           "orientation_losses"_a);
  FeatureClass<NeuralOrder>(module, "NeuralOrder").def(py::init<std::string>(), "scorer"_a);
  AnnotationClass<SwapOdds>(module, "SwapOdds").def(py::init<Array<float>>(), "odds"_a);
  FeatureClass<WordEstimates>(module, "WordEstimates")
      .def(py::init<const std::vector<std::pair<std::string, double>>&, Array2D<float>>(),
           "weights"_a, "mix"_a);
  AnnotationClass<WordScores>(module, "WordScores")
      .def(py::init<Array<WordId>, Array2D<float>, size_t>(), "words"_a, "scores"_a, "other"_a);
  FeatureClass<NeuralFertility>(module, "NeuralFertility").def(py::init<std::string>(), "scorer"_a);
  AnnotationClass<Fertilities>(module, "Fertilities")
      .def(py::init<Array2D<float>>(), "log_probabilities"_a);
}

}  // namespace

void bind_features(py::module_& module) {
  py::class_<Feature, std::shared_ptr<Feature>>(module, "Feature")
      .def("initial_weights", [](const Feature& feature) {
        std::vector<std::pair<std::string, double>> weights;
        for (const auto& [name, weight] : feature.values()) weights.emplace_back(name, weight);
        return weights;
      });
  py::class_<Annotation, std::shared_ptr<Annotation>>(module, "Annotation");
  bind_count_based_features(module);
  bind_scorer_features(module);
}

}  // namespace detg

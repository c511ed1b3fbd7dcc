// Features whose values come from Python functions. Search runs without the GIL, and takes it once
// for each batch. fairseq_detg/decoder/features/python.py has the classes that users derive from.
#include <pybind11/typing.h>

#include "bindings/batch_views.h"
#include "bindings/feature_classes.h"

namespace detg {
namespace {

using InitialWeights = std::vector<std::pair<std::string, double>>;
using Values = Array2D<double>;
// The totals, a state for each hypothesis, and perhaps a signature for each.
using Scored = std::tuple<Values, std::vector<py::object>, std::optional<std::vector<Key>>>;

template <typename Result, typename View>
using Callback = py::typing::Callable<Result(View)>;

template <typename Result, typename View>
Result call_with_view(const Callback<Result, View>& callback, View view) {
  const py::object shared = py::cast(std::move(view));
  struct Closer {
    ~Closer() { view.rows.reset(); }
    View& view;
  } closer{shared.cast<View&>()};
  return callback(shared).template cast<Result>();
}

void check_shape(const Values& values, size_t rows, size_t columns) {
  if (values.rows() != rows || values.columns() != columns) {
    throw std::invalid_argument("a Python feature's values have the wrong shape");
  }
}

template <typename Base>
class PythonFeature : public Base {
 public:
  explicit PythonFeature(const InitialWeights& weights) {
    for (const auto& [name, weight] : weights) values_.push_back({name, weight});
  }

  std::vector<FeatureValue> values() const override { return values_; }

 protected:
  py::handle object_of(const Sentence& sentence) const {
    return sentence.annotation<PythonAnnotation>(*this).object;
  }

  std::vector<FeatureValue> values_;
};

class PythonRuleFeature : public PythonFeature<Feature> {
 public:
  PythonRuleFeature(const InitialWeights& weights, Callback<Values, RuleView> score)
      : PythonFeature(weights), score_(std::move(score)) {}

  std::unique_ptr<FeatureFunction> prepare(const Sentence& sentence) const override {
    return std::make_unique<Function>(*this, sentence);
  }

 private:
  struct Function : FeatureFunction {
    Function(const PythonRuleFeature& feature, const Sentence& sentence)
        : feature(feature), sentence(sentence) {}

    void score_rules(const RuleBatch& batch) override {
      const py::gil_scoped_acquire lock;
      const py::handle object = feature.object_of(sentence);
      RuleView view;
      view.rows.emplace();
      for (const Rule* rule : batch.rules) view.rows->push_back({rule, object});
      const Values values = call_with_view(feature.score_, std::move(view));
      check_shape(values, batch.rules.size(), feature.values_.size());
      for (size_t index = 0; index < values.rows(); ++index) {
        std::copy(values[index].begin(), values[index].end(), batch.values(index));
      }
    }

    const PythonRuleFeature& feature;
    const Sentence& sentence;
  };

  const Callback<Values, RuleView> score_;
};

// Search drops states without holding the GIL, and taking it for each would make threads wait for
// one another. So dropped states are collected here, and released together.
class PythonStates {
 public:
  ~PythonStates() {
    const py::gil_scoped_acquire lock;
    release_dropped();
  }

  HypothesisBatch::State hold(py::object state) {
    if (state.is_none()) return nullptr;
    return {state.release().ptr(), [this](PyObject* object) { dropped_.push_back(object); }};
  }

  void release_dropped() {
    for (PyObject* object : std::exchange(dropped_, {})) Py_DECREF(object);
  }

 private:
  std::vector<PyObject*> dropped_;
};

class PythonHypothesisFeature : public PythonFeature<HypothesisFeature> {
 public:
  PythonHypothesisFeature(const InitialWeights& weights, bool costly,
                          Callback<Scored, HypothesisView> score,
                          Callback<Values, HypothesisView> finish)
      : PythonFeature(weights),
        costly_(costly),
        score_(std::move(score)),
        finish_(std::move(finish)) {}

  bool is_costly() const override { return costly_; }
  std::unique_ptr<HypothesisFunction> prepare_batch() const override {
    return std::make_unique<Function>(*this);
  }

 private:
  class Function : public HypothesisFunction {
   public:
    explicit Function(const PythonHypothesisFeature& feature) : feature_(feature) {}

    void score(HypothesisBatch& batch) override {
      const py::gil_scoped_acquire lock;
      states_.release_dropped();
      const auto [totals, states, signatures] = call_with_view(feature_.score_, view_of(batch));
      set_totals(batch, totals);
      for (size_t index = 0; index < batch.size(); ++index) {
        batch.set_state(index, states_.hold(states.at(index)));
        if (signatures) batch.set_signature(index, signatures->at(index));
      }
    }

    void finish(HypothesisBatch& batch) override {
      const py::gil_scoped_acquire lock;
      set_totals(batch, call_with_view(feature_.finish_, view_of(batch)));
    }

   private:
    HypothesisView view_of(HypothesisBatch& batch) const {
      HypothesisView view{{}, &batch, feature_.values_.size()};
      view.rows.emplace();
      for (size_t index = 0; index < batch.size(); ++index) {
        view.rows->push_back({&batch.rule(index), feature_.object_of(batch.sentence(index))});
      }
      return view;
    }

    void set_totals(HypothesisBatch& batch, const Values& totals) const {
      check_shape(totals, batch.size(), feature_.values_.size());
      std::copy(totals.flat().begin(), totals.flat().end(), batch.totals(0));
    }

    const PythonHypothesisFeature& feature_;
    PythonStates states_;
  };

  const bool costly_;
  const Callback<Scored, HypothesisView> score_;
  const Callback<Values, HypothesisView> finish_;
};

}  // namespace

void bind_python_features(py::module_& module) {
  AnnotationClass<PythonAnnotation>(module, "PythonAnnotation")
      .def(py::init<py::object>(), "sentence"_a);
  FeatureClass<PythonRuleFeature>(module, "PythonRuleFeature")
      .def(py::init<InitialWeights, Callback<Values, RuleView>>(), "initial_weights"_a, "score"_a);
  FeatureClass<PythonHypothesisFeature>(module, "PythonHypothesisFeature")
      .def(py::init<InitialWeights, bool, Callback<Scored, HypothesisView>,
                    Callback<Values, HypothesisView>>(),
           "initial_weights"_a, "costly"_a, "score"_a, "finish"_a);
}

}  // namespace detg

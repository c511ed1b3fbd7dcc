// Binds the metrics' counting, the pool of n-best lists and the optimisers.
#include "bindings/bindings.h"
#include "tuning/bleu.h"
#include "tuning/chrf.h"
#include "tuning/line_search.h"
#include "tuning/mira.h"

namespace detg {

void bind_tuning(py::module_& module) {
  module.def("bleu_statistics", &bleu_statistics, "translations"_a, "references"_a);
  module.def("bleu", &bleu, "totals"_a, "rounding"_a = 0.0);
  module.def("chrf_statistics", &chrf_statistics, "translations"_a, "reference"_a, WithoutGil());
  py::class_<Pool>(module, "Pool")
      .def(py::init<size_t, size_t, size_t, Pool::Metric>(), "sentence_count"_a, "value_count"_a,
           "statistic_count"_a, "metric"_a)
      .def("mark_seen", &Pool::mark_seen, "sentence"_a, "translations"_a, "values"_a)
      .def("add", &Pool::add, "sentence"_a, "values"_a, "statistics"_a)
      .def("values", &Pool::all_values)
      .def("statistics", &Pool::all_statistics)
      .def("offsets", &Pool::offsets)
      .def("score_with", &Pool::score_with, "weights"_a, WithoutGil());
  module.def("mira", &mira, "pool"_a, "lengths"_a, "weights"_a, "max_step"_a, "passes"_a, "seed"_a,
             WithoutGil());
  py::class_<LineSearch::Point>(module, "Point")
      .def_readonly("weights", &LineSearch::Point::weights)
      .def_readonly("score", &LineSearch::Point::score);
  py::class_<LineSearch>(module, "LineSearch")
      .def(py::init<const Pool&, std::vector<LineSearch::Vector>>(), "pool"_a, "directions"_a,
           py::keep_alive<1, 2>())
      .def("along", &LineSearch::along, "weights"_a, "direction"_a, WithoutGil())
      .def("climb", &LineSearch::climb, "weights"_a, WithoutGil());
}

}  // namespace detg

// Binds the pool of n-best lists and the optimisers.
#include "bindings/bindings.h"
#include "tuning/mira.h"

namespace detg {

void bind_tuning(py::module_& module) {
  py::class_<Pool>(module, "Pool")
      .def(py::init<const std::vector<std::vector<std::vector<WordId>>>&, size_t>())
      .def("add", &Pool::add, WithoutGil())
      .def("arrays", &Pool::arrays)
      .def("bleu", &Pool::bleu)
      .def("bleu_with", &Pool::bleu_with, WithoutGil());
  py::class_<LineSearch::Point>(module, "Point")
      .def_readonly("weights", &LineSearch::Point::weights)
      .def_readonly("bleu", &LineSearch::Point::bleu);
  module.def("sentence_bleus", &sentence_bleus, WithoutGil());
  module.def("mira", &mira, WithoutGil());
  py::class_<LineSearch>(module, "LineSearch")
      .def(py::init<const Pool&, std::vector<LineSearch::Vector>>(), py::keep_alive<1, 2>())
      .def("along", &LineSearch::along, WithoutGil())
      .def("climb", &LineSearch::climb, WithoutGil());
}

}  // namespace detg

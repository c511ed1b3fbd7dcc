// Binds the distilled parser.
#include "bindings/bindings.h"
#include "parser/dependency_parser.h"
#include "parser/segmenter.h"

namespace detg {

void bind_parser(py::module_& module) {
  module.attr("MAX_LABELS") = kMaxLabels;
  bind_fields<Characters>(module, "Characters", Field{"codes", &Characters::codes},
                          Field{"kinds", &Characters::kinds});
  module.def("train_segmenter", &train_segmenter, "text"_a, "starts"_a, "size"_a, "progress"_a,
             WithoutGil());
  module.def("segment", &segment, "weights"_a, "text"_a, WithoutGil());

  bind_fields<SpeltSentences>(module, "SpeltSentences",
                              Field{"spellings", &SpeltSentences::spellings},
                              Field{"offsets", &SpeltSentences::offsets});
  bind_fields<Parses>(module, "Parses", Field{"tags", &Parses::tags},
                      Field{"heads", &Parses::heads}, Field{"relations", &Parses::relations});
  bind_fields<LabelCounts>(module, "LabelCounts", Field{"tags", &LabelCounts::tags},
                           Field{"relations", &LabelCounts::relations});
  module.def("train_parser", &train_parser, "text"_a, "right"_a, "labels"_a, "size"_a, "progress"_a,
             WithoutGil());
  module.def("parse", &parse, "weights"_a, "text"_a, "labels"_a, WithoutGil());
}

}  // namespace detg

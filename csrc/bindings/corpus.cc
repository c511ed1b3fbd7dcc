// Binds the corpus and the training examples that are read from it.
#include "bindings/bindings.h"
#include "corpus/word_aligner.h"
#include "corpus/word_pairs.h"
#include "grammar/edge_examples.h"

namespace detg {

void bind_corpus(py::module_& module) {
  bind_stored<Corpus>(
      module, "Corpus", Field{"words", &Corpus::words}, Field{"tags", &Corpus::tags},
      Field{"upos", &Corpus::upos}, Field{"relations", &Corpus::relations},
      Field{"heads", &Corpus::heads}, Field{"source_offsets", &Corpus::source_offsets},
      Field{"target", &Corpus::target}, Field{"target_offsets", &Corpus::target_offsets},
      Field{"link_sources", &Corpus::link_sources}, Field{"link_targets", &Corpus::link_targets},
      Field{"link_offsets", &Corpus::link_offsets})
      .def("__len__", &Corpus::size);

  bind_fields<Sentences>(module, "Sentences", Field{"words", &Sentences::words},
                         Field{"offsets", &Sentences::offsets});
  module.def("align_words", &align_words, "sources"_a, "targets"_a, "seed"_a, "progress"_a,
             WithoutGil());

  bind_stored<EdgeExamples>(module, "EdgeExamples", Field{"strings", &EdgeExamples::strings},
                            Field{"string_offsets", &EdgeExamples::string_offsets},
                            Field{"orientations", &EdgeExamples::orientations});
  module.def("edge_examples", &edge_examples, "corpus"_a, "max_growth"_a, "max_words"_a,
             WithoutGil());

  const Field lefts{"lefts", &WordPairColumns::lefts};
  const Field rights{"rights", &WordPairColumns::rights};
  const Field kinds{"kinds", &WordPairColumns::kinds};
  bind_stored<WordPairColumns>(module, "WordPairs", lefts, rights, kinds);
  module.def("word_pairs", &word_pair_columns, "heads"_a);

  module.attr("FERTILITIES") = kFertilities;
  bind_stored<OrderExamples>(
      module, "OrderExamples", lefts, rights, kinds, Field{"owners", &OrderExamples::owners},
      Field{"swapped", &OrderExamples::swapped}, Field{"fertilities", &OrderExamples::fertilities});
  module.def("order_examples", &order_examples, "corpus"_a, "sentences"_a, WithoutGil());
}

}  // namespace detg

// Binds stored files, rule tables and the language model.
#include <pybind11/stl/filesystem.h>

#include "bindings/bindings.h"
#include "grammar/choice_model.h"
#include "grammar/edge_grammar.h"
#include "grammar/extraction.h"
#include "grammar/fragment_grammar.h"
#include "grammar/order_model.h"
#include "grammar/span_grammar.h"
#include "lm/arpa.h"
#include "lm/kneser_ney.h"
#include "lm/ngram_model.h"

namespace detg {

// NumPy has no bit fields, so it sees the bytes of a TargetWord. The lowest byte comes first.
struct TargetWordBytes {
  uint8_t word[3], links;
};
static_assert(sizeof(TargetWordBytes) == sizeof(TargetWord));

}  // namespace detg

template <>
struct pybind11::detail::npy_format_descriptor<detg::TargetWord>
    : npy_format_descriptor<detg::TargetWordBytes> {};

namespace detg {
namespace {

template <typename Table, typename... More>
void bind_rule_table(py::module_& module, const char* name, More... more) {
  bind_stored<Table>(module, name, Field{"keys", &Table::keys}, Field{"offsets", &Table::offsets},
                     Field{"entries", &Table::entries}, Field{"origins", &Table::origins}, more...);
}

template <typename Slot>
void bind_perfect_hash(py::module_& module, const char* name) {
  using Hash = PerfectHash<Slot>;
  bind_stored<Hash>(module, name, Field{"pilots", &Hash::pilots}, Field{"slots", &Hash::slots});
}

void bind_tables(py::module_& module) {
  module.attr("MAX_PHRASE_WORDS") = kMaxPhraseWords;
  PYBIND11_NUMPY_DTYPE(TargetWordBytes, word, links);
  PYBIND11_NUMPY_DTYPE(PhraseEntry, target_begin, target_end, probabilities);
  PYBIND11_NUMPY_DTYPE(EdgeEntry, head, dependent, orientation, forward, backward);
  bind_rule_table<EdgeTable>(module, "EdgeTable");
  bind_rule_table<PhraseTable>(module, "PhraseTable", Field{"targets", &PhraseTable::targets},
                               Field{"counts", &PhraseTable::counts});
  bind_stored<OpenClasses>(module, "OpenClasses", Field{"tags", &OpenClasses::tags},
                           Field{"upos", &OpenClasses::upos});
  bind_stored<SpanTables>(module, "SpanTables", Field{"phrases", &SpanTables::phrases});
  PYBIND11_NUMPY_DTYPE(RecordSlot, fingerprint, offset);
  bind_perfect_hash<RecordSlot>(module, "RecordIndex");
  bind_stored<PackedPhrases>(module, "PackedPhrases", Field{"index", &PackedPhrases::index},
                             Field{"records", &PackedPhrases::records},
                             Field{"pattern_links", &PackedPhrases::pattern_links},
                             Field{"pattern_offsets", &PackedPhrases::pattern_offsets});
  bind_stored<EdgeTables>(module, "EdgeTables", Field{"phrases", &EdgeTables::phrases},
                          Field{"edges", &EdgeTables::edges});
  bind_stored<FragmentTables>(module, "FragmentTables", Field{"phrases", &FragmentTables::phrases},
                              Field{"fragments", &FragmentTables::fragments},
                              Field{"open", &FragmentTables::open},
                              Field{"shell_size", &FragmentTables::shell_size});
  bind_stored<StoredWeights>(module, "StoredWeights", Field{"exact", &StoredWeights::exact},
                             Field{"codes", &StoredWeights::codes},
                             Field{"step", &StoredWeights::step});
  bind_stored<OrderModel>(module, "OrderModel", Field{"weights", &OrderModel::weights});
  bind_stored<ChoiceModel>(module, "ChoiceModel", Field{"offsets", &ChoiceModel::offsets},
                           Field{"targets", &ChoiceModel::targets},
                           Field{"counts", &ChoiceModel::counts},
                           Field{"weights", &ChoiceModel::weights},
                           Field{"source_vectors", &ChoiceModel::source_vectors},
                           Field{"target_vectors", &ChoiceModel::target_vectors});
}

void bind_extraction(py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::filesystem::filesystem_error& error) {
      errno = error.code().value();
      PyErr_SetFromErrnoWithFilename(PyExc_OSError, error.path1().c_str());
    }
  });
  py::class_<Scratch>(module, "Scratch")
      .def(py::init<std::filesystem::path, size_t>(), "folder"_a, "budget"_a);
  py::class_<ExtractionOptions>(module, "ExtractionOptions")
      .def(py::init<int, int, int, Scratch, double>(), "max_phrase_words"_a, "max_growth"_a,
           "rule_limit"_a, "scratch"_a, "discount"_a = 0.0);
  module.def("extract_edge_grammar", &extract_edge_grammar, "corpus"_a, "options"_a, "progress"_a,
             WithoutGil());
  module.def("extract_fragment_grammar", &extract_fragment_grammar, "corpus"_a, "open_classes"_a,
             "shell_size"_a, "options"_a, "progress"_a, WithoutGil());
  module.def("extract_span_grammar", &extract_span_grammar, "corpus"_a, "same_words"_a,
             "max_rare_rules"_a, "options"_a, "progress"_a, WithoutGil());
  module.def("train_order_model", &train_order_model, "corpus"_a, "progress"_a, WithoutGil());
  module.def("train_choice_model", &train_choice_model, "corpus"_a, "progress"_a, WithoutGil());
  module.def("count_edges", &count_edges, "corpus"_a, WithoutGil());
  module.def("count_fragments", &count_fragments, "corpus"_a, WithoutGil());
}

}  // namespace

void bind_storage(py::module_& module) {
  module.attr("BLOCK_SIZE") = Blocks::kSize;
  py::class_<Blocks>(module, "Blocks")
      .def(py::init([](const Array<uint8_t>& file, std::function<void(size_t)> verify) {
             return Blocks(file, std::move(verify));
           }),
           "file"_a, "verify"_a, py::keep_alive<1, 2>())
      .def(
          "check",
          [](const Blocks& blocks, const py::array& part) {
            blocks.check(part.data(), part.nbytes());
          },
          "part"_a);
}

void bind_grammar(py::module_& module) {
  bind_tables(module);
  bind_extraction(module);

  py::class_<Grammar, std::shared_ptr<Grammar>>(module, "Grammar");
  py::class_<EdgeGrammar, Grammar, std::shared_ptr<EdgeGrammar>>(module, "EdgeGrammar")
      .def(py::init<const EdgeTables&, bool>(), "tables"_a, "is_loose"_a);
  py::class_<SpanGrammar, Grammar, std::shared_ptr<SpanGrammar>>(module, "SpanGrammar")
      .def(py::init<const PackedPhrases&>(), "tables"_a)
      .def(py::init<const SpanTables&>(), "tables"_a);
  py::class_<FragmentGrammar, Grammar, std::shared_ptr<FragmentGrammar>>(module, "FragmentGrammar")
      .def(py::init<const FragmentTables&>(), "tables"_a);
}

void bind_language_model(py::module_& module) {
  module.attr("MAX_ORDER") = kMaxOrder;
  PYBIND11_NUMPY_DTYPE(NgramWeights, probability, backoff);
  PYBIND11_NUMPY_DTYPE(Slot<NgramWeights>, key, value);
  bind_stored<NgramTables>(
      module, "NgramTables", Field{"order1", &NgramTables::order1},
      Field{"order2", &NgramTables::order2}, Field{"order3", &NgramTables::order3},
      Field{"order4", &NgramTables::order4}, Field{"order5", &NgramTables::order5},
      Field{"order6", &NgramTables::order6}, Field{"order", &NgramTables::order},
      Field{"vocabulary", &NgramTables::vocabulary});
  PYBIND11_NUMPY_DTYPE(NgramSlot, fingerprint, probability, backoff);
  bind_perfect_hash<NgramSlot>(module, "NgramIndex");
  bind_stored<PackedNgrams>(
      module, "PackedNgrams", Field{"order1", &PackedNgrams::order1},
      Field{"longer", &PackedNgrams::longer}, Field{"levels", &PackedNgrams::levels},
      Field{"order", &PackedNgrams::order}, Field{"vocabulary", &PackedNgrams::vocabulary})
      .def_static("of", &PackedNgrams::of, "tables"_a, WithoutGil());
  py::class_<NgramList>(module, "NgramList")
      .def_readonly("vocabulary", &NgramList::vocabulary)
      .def("compile", &NgramModel::compile, WithoutGil())
      .def(
          "write_arpa",
          [](const NgramList& model, const py::typing::Callable<py::object(py::bytes)>& write) {
            write_arpa(model, [&](const std::string& text) { write(py::bytes(text)); });
          },
          "write"_a);
  module.def(
      "estimate_kneser_ney",
      [](const Array<WordId>& words, const Array<int64_t>& offsets,
         std::vector<std::string> vocabulary, int order, const Progress& progress) {
        return estimate_kneser_ney(words, offsets, std::move(vocabulary), order, progress);
      },
      "words"_a, "offsets"_a, "vocabulary"_a, "order"_a, "progress"_a, WithoutGil());
  py::class_<ArpaReader>(module, "ArpaReader")
      .def(py::init<>())
      .def("read_line", &ArpaReader::read_line, "line"_a)
      .def("finish", &ArpaReader::finish);
  py::class_<LmState>(module, "LmState").def(py::init([] { return LmState{}; }));
  py::class_<NgramModel>(module, "NgramModel")
      .def(py::init<const PackedNgrams&>(), "tables"_a)
      .def(py::init<const NgramTables&>(), "tables"_a)
      .def("sentence_start", &NgramModel::sentence_start)
      .def("append_word", py::overload_cast<LmState&, WordId>(&NgramModel::append, py::const_),
           "state"_a, "word"_a)
      .def("append_state",
           py::overload_cast<LmState&, const LmState&>(&NgramModel::append, py::const_), "state"_a,
           "following"_a);
}

}  // namespace detg

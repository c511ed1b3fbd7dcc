// The Python face of the core. Keep fairseq_detg/_core.pyi in step with it.
#include "bindings/casters.h"
#include "corpus/word_pairs.h"
#include "features/registry.h"
#include "grammar/edge_examples.h"
#include "grammar/edge_grammar.h"
#include "grammar/extraction.h"
#include "grammar/fragment_grammar.h"
#include "grammar/order_model.h"
#include "grammar/span_grammar.h"
#include "lm/arpa.h"
#include "lm/kneser_ney.h"
#include "lm/ngram_model.h"
#include "neural/joint_network.h"
#include "search/decoder.h"
#include "tuning/mira.h"

namespace py = pybind11;
using namespace py::literals;

namespace detg {
namespace {

using WithoutGil = py::call_guard<py::gil_scoped_release>;

void bind_storage(py::module_& module) {
  module.attr("BLOCK_SIZE") = Blocks::kSize;
  py::class_<Blocks>(module, "Blocks")
      .def(py::init([](const py::array_t<uint8_t>& file, std::function<void(size_t)> verify) {
             return Blocks({file.data(), static_cast<size_t>(file.size())}, std::move(verify));
           }),
           py::keep_alive<1, 2>())
      .def("check", [](const Blocks& blocks, const py::array& part) {
        blocks.check(part.data(), part.nbytes());
      });
}

void bind_grammar(py::module_& module) {
  module.attr("MAX_PHRASE_WORDS") = kMaxPhraseWords;
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::filesystem::filesystem_error& error) {
      errno = error.code().value();
      PyErr_SetFromErrnoWithFilename(PyExc_OSError, error.path1().c_str());
    }
  });
  py::class_<Scratch>(module, "Scratch")
      .def(py::init<std::string, size_t>(), "folder"_a, "budget"_a);
  py::class_<ExtractionOptions>(module, "ExtractionOptions")
      .def(py::init<int, int, int, Scratch>(), "max_phrase_words"_a, "max_growth"_a, "rule_limit"_a,
           "scratch"_a);
  module.def("extract_edge_grammar", &extract_edge_grammar, WithoutGil());
  module.def("extract_fragment_grammar", &extract_fragment_grammar, WithoutGil());
  module.def("extract_span_grammar", &extract_span_grammar, WithoutGil());
  module.def("train_order_model", &train_order_model, WithoutGil());
  module.def("edge_examples", &edge_examples, WithoutGil());
  module.attr("FERTILITIES") = kFertilities;
  module.def("order_examples", &order_examples, WithoutGil());
  module.def("word_pairs",
             [](const Arrays& sentence) { return word_pair_arrays(Sentence(sentence).tree); });
  module.def("count_edges", &count_edges, WithoutGil());
  module.def("count_fragments", &count_fragments, WithoutGil());

  py::class_<Grammar, std::shared_ptr<Grammar>>(module, "Grammar");
  py::class_<EdgeGrammar, Grammar, std::shared_ptr<EdgeGrammar>>(module, "EdgeGrammar")
      .def(py::init<const Arrays&>());
  py::class_<SpanGrammar, Grammar, std::shared_ptr<SpanGrammar>>(module, "SpanGrammar")
      .def(py::init<const Arrays&>());
  py::class_<FragmentGrammar, Grammar, std::shared_ptr<FragmentGrammar>>(module, "FragmentGrammar")
      .def(py::init<const Arrays&>());
}

void bind_language_model(py::module_& module) {
  module.attr("MAX_ORDER") = kMaxOrder;
  py::class_<NgramList>(module, "NgramList")
      .def_readonly("vocabulary", &NgramList::vocabulary)
      .def("compile", &NgramModel::compile, WithoutGil())
      .def("write_arpa", [](const NgramList& model, const py::function& write) {
        write_arpa(model, [&](const std::string& text) { write(py::bytes(text)); });
      });
  module.def(
      "estimate_kneser_ney",
      [](const Arrays& text, std::vector<std::string> vocabulary, int order,
         const Progress& progress) {
        return estimate_kneser_ney(text.get<WordId>("words"), text.get<int64_t>("offsets"),
                                   std::move(vocabulary), order, progress);
      },
      WithoutGil());
  py::class_<ArpaReader>(module, "ArpaReader")
      .def(py::init<>())
      .def("read_line", &ArpaReader::read_line)
      .def("finish", &ArpaReader::finish);
  py::class_<Piece>(module, "Piece").def(py::init([] { return Piece{}; }));
  py::class_<NgramModel>(module, "NgramModel")
      .def(py::init<const Arrays&>())
      .def("sentence_start", &NgramModel::sentence_start)
      .def("append_word", py::overload_cast<Piece&, WordId>(&NgramModel::append, py::const_))
      .def("append_piece",
           py::overload_cast<Piece&, const Piece&>(&NgramModel::append, py::const_));
}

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

void bind_neural(py::module_& module) {
  module.def("kernel_names", &kernel_names);
  // For checking and timing look-ups outside search. "queries" has six numbers for each.
  module.def(
      "look_up",
      [](const Arrays& model, const Arrays& sentence, const Arrays& batch) {
        const auto numbers = batch.get<int32_t>("queries");
        std::vector<JointNetwork::Query> queries(numbers.size() / 6);
        for (size_t index = 0; index < queries.size(); ++index) {
          const int32_t* row = &numbers[6 * index];
          queries[index] = {{row[0], row[1], row[2]}, row[3], row[4], row[5]};
        }
        const JointNetwork network(model);
        std::vector<float> scores;
        JointNetwork::Lookup(network, sentence).score(queries, scores);
        return scores;
      },
      WithoutGil());
}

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

}  // namespace
}  // namespace detg

PYBIND11_MODULE(_core, module) {
  detg::bind_storage(module);
  detg::bind_grammar(module);
  detg::bind_language_model(module);
  detg::bind_derivations(module);
  detg::bind_decoder(module);
  detg::bind_neural(module);
  detg::bind_tuning(module);
}

// Binds sentences, the decoder and what it returns.
#include "bindings/bindings.h"
#include "search/decoder.h"

namespace detg {

void bind_derivations(py::module_& module) {
  py::class_<Step>(module, "Step")
      .def_readonly("kind", &Step::kind)
      .def_readonly("head", &Step::head)
      .def_readonly("positions", &Step::positions)
      .def_readonly("orientation", &Step::orientation)
      .def_readonly("words", &Step::words)
      .def_readonly("slots", &Step::slots)
      .def_readonly("values", &Step::values)
      .def_readonly("count", &Step::count)
      .def_readonly("origin", &Step::origin)
      .def_readonly("bounds", &Step::bounds);
  py::class_<Translation>(module, "Translation")
      .def_readonly("words", &Translation::words)
      .def_readonly("affiliations", &Translation::affiliations)
      .def_readonly("copies", &Translation::copies)
      .def_readonly("links", &Translation::links)
      .def_readwrite("values", &Translation::values)
      .def_readwrite("score", &Translation::score)
      .def_readwrite("word_scores", &Translation::word_scores)
      .def_readonly("steps", &Translation::steps);
}

void bind_sentence(py::module_& module) {
  using Ids = Array<int32_t>;
  using Flags = Array<bool>;
  module.attr("MAX_SENTENCE_WORDS") = kMaxSentenceWords;
  py::class_<Negations>(module, "Negations")
      .def(py::init<Flags, Flags, Flags, std::vector<Negations::Paraphrase>>(), "required"_a,
           "allowed"_a, "negators"_a, "paraphrases"_a);
  py::class_<LearntPhrase>(module, "LearntPhrase")
      .def(py::init<int, int, std::vector<WordId>, std::vector<uint8_t>, float, float>(), "first"_a,
           "last"_a, "words"_a, "links"_a, "strength"_a, "insistence"_a);
  py::class_<LearntLink>(module, "LearntLink")
      .def(py::init<int, WordId, float>(), "position"_a, "word"_a, "strength"_a);
  py::class_<Ban>(module, "Ban")
      .def(py::init<int, int, std::vector<WordId>>(), "first"_a, "last"_a, "words"_a);
  py::class_<Corrections>(module, "Corrections")
      .def(py::init<std::vector<LearntPhrase>, std::vector<LearntLink>, std::vector<Ban>>(),
           "phrases"_a, "links"_a, "bans"_a);
  py::class_<Sentence> sentence(module, "Sentence");
  sentence
      .def(py::init([](Ids words, Ids tags, Ids upos, Ids relations, Ids heads, Ids copies,
                       Array<int64_t> copy_offsets, Flags required, Flags punctuation,
                       Flags content, decltype(SentenceColumns::alternatives) alternatives,
                       Flags numeric, Array<uint8_t> reserved, Ids zones,
                       const Negations& negations, const Corrections& corrections) {
             return Sentence({{words, tags, upos, relations, heads},
                              copies,
                              copy_offsets,
                              required,
                              punctuation,
                              content,
                              std::move(alternatives),
                              numeric,
                              reserved,
                              zones,
                              negations,
                              corrections});
           }),
           "words"_a, "tags"_a, "upos"_a, "relations"_a, "heads"_a, "copies"_a, "copy_offsets"_a,
           "required"_a, "punctuation"_a, "content"_a, "alternatives"_a, "numeric"_a, "reserved"_a,
           "zones"_a, "negations"_a, "corrections"_a)
      .def("attach", &Sentence::attach, "feature"_a.none(false), "annotation"_a.none(false));
  const auto add_column = [&](const char* name, Ids TreeColumns::* column) {
    sentence.def_property_readonly(
        name, [column](const Sentence& own) { return own.columns.tree.*column; });
  };
  add_column("words", &TreeColumns::words);
  add_column("tags", &TreeColumns::tags);
  add_column("upos", &TreeColumns::upos);
  add_column("relations", &TreeColumns::relations);
  add_column("heads", &TreeColumns::heads);

  py::class_<Candidates>(module, "Candidates")
      .def_readonly("keys", &Candidates::keys)
      .def_readonly("positions", &Candidates::positions)
      .def_readonly("strings", &Candidates::strings)
      .def_readonly("string_offsets", &Candidates::string_offsets)
      .def_readonly("affiliations", &Candidates::affiliations);
}

void bind_decoder(py::module_& module) {
  py::class_<SearchOptions>(module, "SearchOptions")
      .def(py::init<size_t, double, size_t, int>(), "beam"_a, "threshold"_a, "pop_limit"_a,
           "rule_limit"_a);
  module.attr("END") = Extensions::kEnd;
  py::class_<Extensions>(module, "Extensions")
      .def_readonly("numbers", &Extensions::numbers)
      .def_readonly("parents", &Extensions::parents)
      .def_readonly("words", &Extensions::words)
      .def_readonly("links", &Extensions::links)
      .def_readonly("scores", &Extensions::scores);
  py::class_<Forest>(module, "Forest")
      .def("start", &Forest::start, "limit"_a, WithoutGil())
      .def("extend", &Forest::extend, "prefixes"_a, "bonuses"_a, "limit"_a, WithoutGil())
      .def("translation", &Forest::translation, "ending"_a, "with_trace"_a);
  py::class_<Decoder>(module, "Decoder")
      .def(py::init<std::shared_ptr<const Grammar>, Features>(), "grammar"_a, "features"_a)
      .def("translate", &Decoder::translate, "sentences"_a, "weights"_a, "options"_a, "count"_a,
           "with_steps"_a, WithoutGil())
      .def("forest", &Decoder::forest, "sentence"_a, "weights"_a, "options"_a,
           py::keep_alive<0, 1>(), py::keep_alive<0, 2>(), WithoutGil())
      .def("link_scores", &Decoder::link_scores, "sentence"_a, "rule_limit"_a, WithoutGil())
      .def("candidates", &Decoder::candidates, "sentence"_a, "rule_limit"_a, "with_strings"_a,
           WithoutGil());
}

}  // namespace detg

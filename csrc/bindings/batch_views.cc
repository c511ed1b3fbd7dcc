#include "bindings/batch_views.h"

#include "grammar/rule_kinds.h"

namespace detg {
namespace {

using Row = RuleView::Row;

const std::vector<Row>& rows_of(const RuleView& view) {
  if (!view.rows) throw std::runtime_error("a batch can be read only while it is being scored");
  return *view.rows;
}

// Makes a method that lists `read(rule)` for each row.
template <typename Read>
auto rule_column(Read read) {
  return [read](const RuleView& view) {
    std::vector<decltype(read(std::declval<const Rule&>()))> column;
    for (const Row& row : rows_of(view)) column.push_back(read(*row.rule));
    return column;
  };
}

// Likewise for `read(batch, index)`.
template <typename Read>
auto hypothesis_column(Read read) {
  return [read](const HypothesisView& view) {
    std::vector<decltype(read(*view.batch, 0))> column;
    for (size_t index = 0; index < rows_of(view).size(); ++index) {
      column.push_back(read(*view.batch, index));
    }
    return column;
  };
}

std::vector<py::object> sentences(const RuleView& view) {
  std::vector<py::object> column;
  for (const Row& row : rows_of(view))
    column.push_back(py::reinterpret_borrow<py::object>(row.sentence));
  return column;
}

std::vector<WordId> own_words(const Rule& rule) {
  std::vector<WordId> words;
  for (const Symbol& symbol : rule.target) {
    if (!symbol.is_slot()) words.push_back(symbol.word);
  }
  return words;
}

std::vector<std::pair<int, int>> own_links(const Rule& rule) {
  std::vector<std::pair<int, int>> links;
  for (const int source : rule.source) {
    int place = 0;
    for (const Symbol& symbol : rule.target) {
      if (symbol.tie == Symbol::kLinked && symbol.affiliation.has(source)) {
        links.emplace_back(source, place);
      }
      place += !symbol.is_slot();
    }
  }
  return links;
}

std::optional<std::tuple<int, int, std::string>> edge_of(const Rule& rule) {
  const EdgeRule* edge = EdgeRule::of(rule);
  if (!edge) return {};
  return {{edge->head, edge->dependent, name_of(edge->orientation)}};
}

std::optional<std::tuple<int, int, int>> swap_of(const Rule& rule) {
  if (rule.kind != RuleKind::kSwap) return {};
  const SpanRule& swap = *SpanRule::of(rule);
  return {{swap.first, swap.middle, swap.end}};
}

std::vector<std::tuple<int, int, py::object>> tails_of(const HypothesisBatch& batch, size_t index) {
  std::vector<std::tuple<int, int, py::object>> tails;
  for (const auto& [start, end, state] : batch.tails(index)) {
    const py::handle object(state ? static_cast<PyObject*>(const_cast<void*>(state)) : Py_None);
    tails.emplace_back(start, end, py::reinterpret_borrow<py::object>(object));
  }
  return tails;
}

Array2D<double> totals(const HypothesisView& view) {
  const size_t rows = rows_of(view).size();
  const double* first = view.batch->totals(0);
  return {std::vector(first, first + rows * view.value_count), rows, view.value_count};
}

}  // namespace

void bind_batch_views(py::module_& module) {
  py::class_<RuleView>(module, "RuleView")
      .def("__len__", [](const RuleView& view) { return rows_of(view).size(); })
      .def("sentences", &sentences)
      .def("kinds", rule_column([](const Rule& rule) { return name_of(rule.kind); }))
      .def("source_positions", rule_column([](const Rule& rule) {
             return std::vector(rule.source.begin(), rule.source.end());
           }))
      .def("word_counts", rule_column([](const Rule& rule) { return rule.word_count(); }))
      .def("word_ids", rule_column(&own_words))
      .def("links", rule_column(&own_links))
      .def("log_probabilities", rule_column([](const Rule& rule) { return rule.probabilities; }))
      .def("edges", rule_column(&edge_of))
      .def("swaps", rule_column(&swap_of))
      .def("is_prefix", rule_column([](const Rule& rule) { return rule.is_prefix; }));
  py::class_<HypothesisView, RuleView>(module, "HypothesisView")
      .def("whole_word_ids", hypothesis_column([](const HypothesisBatch& batch, size_t index) {
             return batch.words(index);
           }))
      .def("whole_links", hypothesis_column([](const HypothesisBatch& batch, size_t index) {
             return batch.aligned_words(index).links;
           }))
      .def("affiliations", hypothesis_column([](const HypothesisBatch& batch, size_t index) {
             return batch.aligned_words(index).affiliations;
           }))
      .def("tails", hypothesis_column(&tails_of))
      .def("totals", &totals);
}

}  // namespace detg

#include "search/negations.h"

#include "base/checks.h"

namespace detg {

void Negations::check(size_t words) const {
  check_length("required", required.size(), words);
  check_length("allowed", allowed.size(), words);
  if (!std::is_sorted(paraphrases.begin(), paraphrases.end())) {
    throw std::invalid_argument("'paraphrases' is not sorted");
  }
}

bool Negations::are_kept_by(const Rule& rule) const {
  int written = 0, least = 0, most = 0;
  for (const Symbol& symbol : rule.target) {
    written += !symbol.is_slot() && symbol.word < length(negators) && negators[symbol.word];
  }
  for (const int position : rule.source) {
    least += required[position] && !is_paraphrased(rule, position);
    most += allowed[position];
  }
  return least <= written && written <= most;
}

bool Negations::is_paraphrased(const Rule& rule, int position) const {
  const auto starting_at = [&](int first) {
    return std::lower_bound(paraphrases.begin(), paraphrases.end(), Paraphrase{first, 0, 0});
  };
  return std::any_of(
      starting_at(rule.source[0]), starting_at(position + 1), [&](const Paraphrase& paraphrase) {
        const int first = std::get<0>(paraphrase), end = std::get<1>(paraphrase);
        const WordId word = std::get<2>(paraphrase);
        const auto is_inside = [&](int other) { return other >= first && other < end; };
        const auto is_written = [&](const Symbol& symbol) {
          return !symbol.is_slot() && (word < 0 || symbol.word == word);
        };
        return is_inside(position) &&
               std::count_if(rule.source.begin(), rule.source.end(), is_inside) == end - first &&
               std::any_of(rule.target.begin(), rule.target.end(), is_written);
      });
}

}  // namespace detg

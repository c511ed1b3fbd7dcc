#include "tuning/chrf.h"

namespace detg {

Array2D<float> chrf_statistics(const std::vector<std::u32string>& translations,
                               const std::u32string& reference) {
  constexpr int kOrder = 6;
  ReferenceCounts<kOrder> ngrams;
  ngrams.add(reference);
  std::vector<float> rows;
  for (const std::u32string& text : translations) {
    const auto matches = ngrams.matches(text);
    for (int n = 0; n < kOrder; ++n) {
      // An order that is longer than the reference does not count against the translation.
      const int wanted = ngram_count(length(reference), n);
      rows.push_back(wanted ? ngram_count(length(text), n) : 0);
      rows.push_back(wanted);
      rows.push_back(matches[n]);
    }
  }
  return {std::move(rows), translations.size(), 3 * kOrder};
}

}  // namespace detg

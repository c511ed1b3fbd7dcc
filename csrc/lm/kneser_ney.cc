#include "lm/kneser_ney.h"

#include <array>
#include <cmath>

#include "base/key_map.h"

namespace detg {
namespace {

constexpr uint32_t kNone = UINT32_MAX;
constexpr float kNever = -99;  // ARPA's log probability for the start symbol

struct Gram {
  uint32_t context, suffix;  // one order down: without the last word, and without the first
  WordId word;
  uint32_t count;
  bool at_start;
};

using Grams = std::vector<Gram>;

// Below the top order, an n-gram that doesn't open a sentence counts its distinct predecessors.
std::vector<Grams> adjusted_counts(const std::vector<WordId>& text, int vocabulary_size, int order,
                                   const Progress& progress) {
  std::vector<Grams> grams(order);
  for (WordId word = 0; word < vocabulary_size; ++word) {
    grams[0].push_back({0, 0, word, 0, word == kSentenceStart});
  }
  for (const WordId word : text) grams[0].at(word).count += order == 1 && word != kSentenceStart;

  // The n-gram of the latest order that ends at each position.
  std::vector<uint32_t> ending(text.begin(), text.end());
  for (int n = 1; n < order; ++n) {
    progress(n, order);
    KeyMap<uint32_t> numbers;
    grams[n] = large_room<Gram>(text.size());
    uint32_t context = kNone;
    for (size_t position = 0; position < text.size(); ++position) {
      if (const size_t ahead = position + kPrefetchAhead; ahead < text.size()) {
        numbers.prefetch(key_of(ending[ahead - 1], text[ahead]));
      }
      const uint32_t suffix = ending[position];
      ending[position] = kNone;
      if (text[position] != kSentenceStart && context != kNone) {
        uint32_t& number = numbers[key_of(context, text[position])];
        if (!number) {
          grams[n].push_back({context, suffix, text[position], 0, grams[n - 1][context].at_start});
          number = grams[n].size();
          ++grams[n - 1][suffix].count;
        }
        Gram& gram = grams[n][number - 1];
        gram.count += n + 1 == order || gram.at_start;
        ending[position] = number - 1;
      }
      context = suffix;
    }
  }
  return grams;
}

// The discount for each count. The one for 3 also applies to higher counts.
std::array<double, 4> discounts(const Grams& grams) {
  constexpr std::array<double, 4> kFallback{0, 0.5, 1, 1.5};
  double with_count[5] = {};
  for (const Gram& gram : grams) {
    if (gram.count <= 4) ++with_count[gram.count];
  }
  if (!with_count[1] || !with_count[2] || !with_count[3]) return kFallback;
  const double scale = with_count[1] / (with_count[1] + 2 * with_count[2]);
  std::array<double, 4> amounts{};
  for (int k = 1; k <= 3; ++k) {
    amounts[k] = k - (k + 1) * scale * with_count[k + 1] / with_count[k];
    if (amounts[k] <= 0) return kFallback;
  }
  return amounts;
}

}  // namespace

NgramList estimate_kneser_ney(Span<const WordId> words, Span<const int64_t> offsets,
                              std::vector<std::string> vocabulary, int order,
                              const Progress& progress) {
  if (order < 1 || order > kMaxOrder) {
    throw std::invalid_argument("the order must be 1 to " + std::to_string(kMaxOrder));
  }
  if (offsets.size() < 2) throw std::invalid_argument("there is no text to learn from");
  std::vector<WordId> text;
  for (size_t sentence = 0; sentence + 1 < offsets.size(); ++sentence) {
    text.push_back(kSentenceStart);
    for (const WordId word : words.slice(offsets[sentence], offsets[sentence + 1])) {
      text.push_back(word);
    }
    text.push_back(kSentenceEnd);
  }
  const std::vector<Grams> grams = adjusted_counts(text, length(vocabulary), order, progress);

  // Below the unigrams lies one empty n-gram: uniform over all words but the start symbol.
  std::vector<double> lower{1.0 / (vocabulary.size() - 1)};
  NgramList model{std::move(vocabulary), std::vector<Ngrams>(order)};
  for (int n = 0; n < order; ++n) {
    const std::array<double, 4> amounts = discounts(grams[n]);
    const auto discount = [&](const Gram& gram) { return amounts[std::min(gram.count, 3u)]; };
    auto totals = large_vector<double>(lower.size()), freed = large_vector<double>(lower.size());
    auto probabilities = large_room<double>(grams[n].size());
    for (const Gram& gram : grams[n]) {
      totals[gram.context] += gram.count;
      freed[gram.context] += discount(gram);
    }
    Ngrams& listed = model.orders[n];
    listed.words = large_room<WordId>(grams[n].size() * (n + 1));
    for (const Gram& gram : grams[n]) {
      probabilities.push_back(
          (gram.count - discount(gram) + freed[gram.context] * lower[gram.suffix]) /
          totals[gram.context]);
      listed.probabilities.push_back(static_cast<float>(std::log10(probabilities.back())));
      for (int k = 0; k < n; ++k) {
        listed.words.push_back(model.orders[n - 1].words[size_t{gram.context} * n + k]);
      }
      listed.words.push_back(gram.word);
    }
    listed.backoffs.resize(listed.size());
    for (size_t context = 0; n > 0 && context < totals.size(); ++context) {
      if (!totals[context]) continue;
      model.orders[n - 1].backoffs[context] =
          static_cast<float>(std::log10(freed[context] / totals[context]));
    }
    lower = std::move(probabilities);
  }
  model.orders[0].probabilities[kSentenceStart] = kNever;
  return model;
}

}  // namespace detg

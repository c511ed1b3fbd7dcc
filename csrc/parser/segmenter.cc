#include "parser/segmenter.h"

#include "base/checks.h"

namespace detg {
namespace {

constexpr int kEpochs = 4;
constexpr int kMargin = 4;

// Of the gap before the character `at`. `word` is the key of the word so far.
FeatureKeys gap_features(const Characters& text, size_t at, Key word, int size) {
  std::array<uint32_t, 6> c{}, k{};  // three characters on each side, within the line
  for (const int step : {-1, 1}) {
    for (int place = 3 - (step < 0); place >= 0 && place < 6; place += step) {
      const size_t index = at + place - 3;
      if (index >= text.codes.size() || text.kinds[index] == Characters::kLineEnd) break;
      c[place] = text.codes[index];
      k[place] = text.kinds[index];
    }
  }
  FeatureKeys features(0);
  for (int place = 1; place < 5; ++place) features.add(c[place]);
  for (int place = 0; place < 5; ++place) features.add(c[place], c[place + 1]);
  for (int place = 0; place < 4; ++place) features.add(c[place], c[place + 1], c[place + 2]);
  features.add(k[2], k[3]);
  features.add(k[1], k[2], k[3], k[4]);
  features.add(k[1], c[2], k[3]);
  features.add(k[2], c[3], k[4]);
  features.add(c[2] == c[3], c[1] == c[3], c[2] == c[4], std::min(size, 5), k[3]);
  features.add(std::min(size, 5), c[3]);
  features.add(word);
  features.add(word, c[3]);
  features.add(word, c[3], c[4]);
  return features;
}

// Calls visit(start, end) for each word, and `decide` wherever one may start.
template <typename Decide, typename Visit>
void cut(const Characters& text, const Decide& decide, const Visit& visit) {
  size_t start = 0, end = 0;
  Key word = kEmptySequence;
  bool must_start = true;
  for (size_t at = 0; at < text.codes.size(); ++at) {
    if (text.kinds[at] <= Characters::kSoftSpace) {
      must_start |= text.kinds[at] != Characters::kSoftSpace;
      continue;
    }
    if (std::exchange(must_start, false) || decide(at, gap_features(text, at, word, end - start))) {
      if (end) visit(start, end);
      start = at;
      word = kEmptySequence;
    }
    word = extend(word, text.codes[at]);
    end = at + 1;
  }
  if (end) visit(start, end);
}

}  // namespace

void Characters::check() const { check_length("kinds", kinds.size(), codes.size()); }

Array<int8_t> train_segmenter(const Characters& text, const Array<bool>& starts, size_t size,
                              const Progress& progress) {
  check_length("starts", starts.size(), text.codes.size());
  PerceptronLearner learner(size + 1);
  LabelScores scores;
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    const auto learn = [&](size_t at, const FeatureKeys& features) {
      if (at % 65536 == 0) progress(epoch * starts.size() + at, kEpochs * starts.size());
      const bool right = starts[at];
      learner.score(features, 2, scores);
      if (scores[right] < scores[!right] + kMargin) learner.correct(features, right, !right);
      return right;
    };
    cut(text, learn, [](size_t, size_t) {});
  }
  return learner.averaged();
}

Array2D<int64_t> segment(const LazyArray<int8_t>& weights, const Characters& text) {
  const Perceptron model(weights);
  LabelScores scores;
  std::vector<int64_t> places;
  const auto decide = [&](size_t, const FeatureKeys& features) {
    model.score(features, 2, scores);
    return scores[1] >= scores[0];
  };
  cut(text, decide, [&](int64_t start, int64_t end) { places.insert(places.end(), {start, end}); });
  const size_t words = places.size() / 2;
  return {std::move(places), words, 2};
}

}  // namespace detg

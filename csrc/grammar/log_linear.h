// What the order model and the choice model share: hashed features, learnt by AdaGrad.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/hash.h"
#include "corpus/aligned_pair.h"

namespace detg {

// A weight during training.
class LearntWeight {
 public:
  explicit LearntWeight(float value = 0) : value_(value) {}

  operator float() const { return value_; }

  // `gradient` is that of the log likelihood.
  void learn(float gradient) {
    squares_ += gradient * gradient;
    value_ += kRate * gradient / std::sqrt(squares_);
  }

 private:
  static constexpr float kRate = 0.07f;

  float value_;
  float squares_ = 0.5f;  // starting above 0 damps rare features
};

// The size of a table of hashed weights, which grows with the corpus up to a limit.
inline size_t hashed_weight_count(const Corpus& corpus) {
  return std::min<size_t>(1 << 22, 16 * corpus.words.size() + 1);
}

// An id from one of a tree's columns, or a mark for a position outside the sentence.
inline int id_at(Span<const int32_t> column, int position) {
  return position >= 0 && position < length(column) ? column[position] : -2;
}

// Visits every pair once in each epoch, in a shuffled order that is the same in every run.
template <typename Visit>
void for_each_shuffled_pair(const Corpus& corpus, int epochs, const Progress& progress,
                            Visit visit) {
  std::vector<size_t> order(corpus.size());
  std::iota(order.begin(), order.end(), 0);
  for (int epoch = 0; epoch < epochs; ++epoch) {
    std::sort(order.begin(), order.end(),
              [&](size_t a, size_t b) { return key_of(epoch, a) < key_of(epoch, b); });
    for (size_t done = 0; done < order.size(); ++done) {
      if (done % 1024 == 0) progress(epoch * order.size() + done, epochs * order.size());
      visit(AlignedPair(corpus, order[done]));
    }
  }
}

}  // namespace detg

// A back-off language model as an ARPA file lists it. Values are log10.
#pragma once

#include <string>
#include <vector>

#include "corpus/tree.h"

namespace detg {

constexpr int kMaxOrder = 6;

// Every model's vocabulary starts with these.
constexpr WordId kUnknownWord = 0, kSentenceStart = 1, kSentenceEnd = 2;

// The n-grams of one order.
struct Ngrams {
  std::vector<WordId> words;  // n words for each n-gram
  std::vector<float> probabilities, backoffs;

  size_t size() const { return probabilities.size(); }
};

struct NgramList {
  std::vector<std::string> vocabulary;
  std::vector<Ngrams> orders;  // unigrams first
};

}  // namespace detg

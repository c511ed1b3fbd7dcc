// One grammar and any set of features. Safe to share between threads.
#pragma once

#include "search/beam_search.h"

namespace detg {

// A rule of a finished derivation.
struct Step {
  RuleKind kind;
  int head, dependent;
  Orientation orientation;
  std::vector<int> source;
  std::vector<WordId> words;
  std::vector<std::pair<int, int>> slots;  // how many of the words come before it, and its node
  std::vector<float> values;               // those that need no context
  int32_t origin;                          // a training pair that it came from, or -1
  std::array<int, 3> bounds;               // of the two spans that it puts together, if it does
};

struct Translation {
  std::vector<WordId> words;
  std::vector<std::vector<int>> affiliations;  // source positions for each word; like steps
  std::vector<std::pair<int, int>> links;      // source position, target position
  std::vector<std::pair<int, int>> copies;     // like links, to the first word of each copy
  std::vector<double> values;
  double score = 0;
  std::vector<Step> steps;  // only if asked for
};

class Decoder {
 public:
  Decoder(std::shared_ptr<const Grammar> grammar, Features features)
      : grammar_(std::move(grammar)), features_(std::move(features)) {}

  std::vector<FeatureValue> values() const;

  // Up to `count` translations with distinct strings, best first. An empty sentence has one.
  std::vector<Translation> translate(const Sentence& sentence, Span<const double> weights,
                                     const SearchOptions& options, size_t count,
                                     bool with_steps) const;

  // What scorers that run before search must cover. If asked, every distinct string that a source
  // word may turn into: "positions", "strings" with "string_offsets", and "keys" as word_string_key
  // gives them. And "affiliations": the number() of each that a target word may have, rising.
  Arrays candidates(const Sentence& sentence, int rule_limit, bool with_strings) const;

 private:
  std::shared_ptr<const Grammar> grammar_;
  Features features_;
};

}  // namespace detg

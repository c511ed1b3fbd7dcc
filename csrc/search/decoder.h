// One grammar and any set of features. Safe to share between threads.
#pragma once

#include "search/beam_search.h"

namespace detg {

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

// Translates with one grammar and any set of features. It is safe to share between threads.
#pragma once

#include "search/forest.h"

namespace detg {

// What the rules may do to one sentence. A scorer that runs before search must cover all of it.
struct Candidates {
  // If asked for, every distinct string that a source word may turn into. String i translates the
  // word at positions[i], and has the key keys[i] from Rule::word_string_key.
  Array<Key> keys;
  Array<int32_t> positions;
  Array<WordId> strings;
  Array<int64_t> string_offsets;
  // The Affiliation::number of every affiliation that a target word may have, in rising order.
  Array<int32_t> affiliations;
};

class Decoder {
 public:
  Decoder(std::shared_ptr<const Grammar> grammar, Features features)
      : grammar_(std::move(grammar)), features_(std::move(features)) {}

  // For each sentence, up to `count` translations with distinct strings, best first. An empty
  // sentence has one. `options` has an element for each sentence.
  std::vector<std::vector<Translation>> translate(const std::vector<const Sentence*>& sentences,
                                                  const std::vector<double>& weights,
                                                  const std::vector<SearchOptions>& options,
                                                  size_t count, bool with_steps) const;

  std::unique_ptr<Forest> forest(const Sentence& sentence, const std::vector<double>& weights,
                                 const SearchOptions& options) const;

  Candidates candidates(const Sentence& sentence, int rule_limit, bool with_strings) const;

  // How well each source position and each target word go together, by the best rule that links
  // them: the geometric mean of its relative frequencies in both directions.
  std::vector<std::tuple<int, WordId, float>> link_scores(const Sentence& sentence,
                                                          int rule_limit) const;

 private:
  std::shared_ptr<const Grammar> grammar_;
  Features features_;
};

}  // namespace detg

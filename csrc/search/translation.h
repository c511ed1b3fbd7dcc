// What the decoder returns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/rule.h"

namespace detg {

// One rule of a finished derivation, as its grammar describes it for a trace.
struct Step {
  std::string kind;
  int head = 0;
  std::vector<int> positions;              // of the source words that the rule is about
  std::vector<WordId> words;               // its own target words
  std::vector<std::pair<int, int>> slots;  // for each, how many words come before it, and its node
  std::vector<float> values;               // the feature values that need no context
  int32_t origin = -1;                     // a training pair that it came from, or -1
  float count = 0;                         // how often training saw it, if that is known
  // A rule that only orders its tails says how: by a label, or by the source spans that it joins.
  std::optional<std::string> orientation;
  std::optional<std::array<int, 3>> bounds;
};

// Target words, and how they relate to the source.
struct AlignedWords {
  std::vector<WordId> words;
  std::vector<std::pair<int, int>> links;      // source position, target position
  std::vector<std::pair<int, int>> copies;     // like links, to the first word of each copy
  std::vector<std::vector<int>> affiliations;  // source positions for each word, if asked for
};

struct Translation : AlignedWords {
  std::vector<double> values;
  double score = 0;
  std::vector<float> word_scores;  // in a trace, if a second pass has set them
  std::vector<Step> steps;         // bottom-up, if asked for
};

}  // namespace detg

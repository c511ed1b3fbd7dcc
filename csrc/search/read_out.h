// Turns hypotheses into words.
#pragma once

#include "search/grammar.h"

namespace detg {

// The words of a hypothesis's best derivation, with their links and affiliations.
AlignedWords aligned_words(const Sentence& sentence, const Hypothesis& hypothesis);

// Up to `count` translations with distinct strings, best first, from BeamSearch::goal. A trace
// adds the steps and the affiliations.
std::vector<Translation> read_nbest(const Grammar& grammar, const Sentence& sentence,
                                    const Hypothesis& goal, size_t value_count, size_t count,
                                    bool with_trace);

}  // namespace detg

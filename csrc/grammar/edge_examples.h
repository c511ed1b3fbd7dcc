// What DETG learns to predict, for every source word of a corpus.
#pragma once

#include "base/arrays.h"

namespace detg {

// "strings" and "string_offsets": the target words that each source word turns into, which are its
// links and the unaligned words affiliated with those, no further than max_growth away. At most
// max_words are kept. "orientations": of the edge to the word's head; -1 if it is not usable.
Arrays edge_examples(const Arrays& corpus, int max_growth, int max_words);

}  // namespace detg

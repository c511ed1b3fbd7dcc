// The negations of one sentence, which no rule may drop or add to.
#pragma once

#include <tuple>
#include <vector>

#include "base/array.h"
#include "search/rule.h"

namespace detg {

struct Negations {
  // A span's first position and its end, and a target word that renders the negations in it, as
  // "impossible" does "not possible". A word below 0 stands for any, as in an idiom.
  using Paraphrase = std::tuple<int, int, WordId>;

  Array<bool> required, allowed;  // whether a source word must give a negator, and whether it may
  Array<bool> negators;           // by target word; those past the end are none
  std::vector<Paraphrase> paraphrases;  // sorted

  void check(size_t words) const;
  bool are_kept_by(const Rule& rule) const;

 private:
  bool is_paraphrased(const Rule& rule, int position) const;
};

}  // namespace detg

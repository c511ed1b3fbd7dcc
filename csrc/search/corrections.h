// What a user's corrections say about one sentence.
#pragma once

#include <vector>

#include "search/rule.h"

namespace detg {

// A translation of the source words from `first` to `last`, from a corrected pair.
struct LearntPhrase {
  int first, last;
  std::vector<WordId> words;
  std::vector<uint8_t> links;  // for each word, bit k: linked to source word first + k
  float strength;              // from 0 to 1; higher if it was learnt lately, and has few rivals
  float insistence;            // a bonus for what the user chose over the usual translation
};

struct LearntLink {
  int position;
  WordId word;
  float strength;
};

// No rule may write these words for the source words from `first` to `last`.
struct Ban {
  int first, last;
  std::vector<WordId> words;
};

struct Corrections {
  std::vector<LearntPhrase> phrases;
  std::vector<LearntLink> links;
  std::vector<Ban> bans;

  void check(int words) const;
  bool forbid(const Rule& rule) const;
};

}  // namespace detg

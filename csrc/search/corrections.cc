#include "search/corrections.h"

#include <stdexcept>

namespace detg {

void Corrections::check(int size) const {
  const auto require = [](bool holds) {
    if (!holds) throw std::invalid_argument("a correction does not fit its sentence");
  };
  for (const auto& [first, last, words, links, strength, insistence] : phrases) {
    require(0 <= first && first <= last && last < std::min(size, first + 8));
    require(!words.empty() && words.size() == links.size());
    require(*std::min_element(words.begin(), words.end()) >= 0);
    const unsigned highest = *std::max_element(links.begin(), links.end());
    require(highest > 0 && highest < 2u << (last - first));
  }
  for (const Ban& ban : bans) require(!ban.words.empty());
}

bool Corrections::forbid(const Rule& rule) const {
  return std::any_of(bans.begin(), bans.end(), [&](const Ban& ban) {
    const auto is_inside = [&](int position) {
      return ban.first <= position && position <= ban.last;
    };
    const auto is_same = [](const Symbol& symbol, WordId word) { return symbol.word == word; };
    // Links may be wrong, so it is enough that the rule has the words on both sides.
    return std::any_of(rule.source.begin(), rule.source.end(), is_inside) &&
           std::search(rule.target.begin(), rule.target.end(), ban.words.begin(), ban.words.end(),
                       is_same) != rule.target.end();
  });
}

}  // namespace detg

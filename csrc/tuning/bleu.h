// BLEU's sufficient statistics, which add up over sentences.
#pragma once

#include <array>
#include <vector>

#include "base/key_map.h"
#include "corpus/tree.h"

namespace detg {

struct BleuStats {
  static constexpr int kOrder = 4;

  std::array<int32_t, kOrder> matches{}, totals{};
  int32_t reference_length = 0;

  void add(const BleuStats& other, int sign = 1);
  // From 0 to 100. An order without a match is smoothed as sacreBLEU does by default, so that
  // tuning on very little text still has a slope to follow.
  double bleu() const;
};

// The references of one sentence.
class References {
 public:
  explicit References(const std::vector<std::vector<WordId>>& references);
  BleuStats compare(const std::vector<WordId>& words) const;

 private:
  KeyMap<int32_t> most_often_;
  std::vector<int> lengths_;
};

// Of each translation alone, with one match added at every order (Lin and Och 2004).
std::vector<double> sentence_bleus(const std::vector<std::vector<WordId>>& translations,
                                   const std::vector<WordId>& reference);

}  // namespace detg

// Counts the n-grams that a translation shares with its references, of words or of characters.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/key_map.h"
#include "base/span.h"

namespace detg {

using Words = std::vector<std::string>;

inline uint64_t symbol(const std::string& word) { return sequence_key(word); }
inline uint64_t symbol(char32_t character) { return character; }

// How many n-grams of order `n + 1` a text of this length has.
inline int ngram_count(int length, int n) { return std::max(0, length - n); }

template <int kOrder>
class ReferenceCounts {
 public:
  template <typename Text>
  void add(const Text& reference) {
    for_each_ngram(reference, [&](int, Key key) {
      Count& count = counts_[key];
      count.allowed = std::max(count.allowed, see(count));
      return true;
    });
  }

  // The matches of each order. An n-gram counts at most as often as one reference has it.
  template <typename Text>
  std::array<int, kOrder> matches(const Text& translation) {
    std::array<int, kOrder> found{};
    for_each_ngram(translation, [&](int n, Key key) {
      if (!counts_.find(key)) return false;
      Count& count = counts_[key];
      found[n] += see(count) <= count.allowed;
      return true;
    });
    return found;
  }

 private:
  struct Count {
    int allowed;
    int seen, text;  // how often it has occurred so far, and in which text
  };

  // Calls visit(order - 1, key), which returns whether to go on to the longer n-gram.
  template <typename Text, typename Visit>
  void for_each_ngram(const Text& text, Visit visit) {
    ++text_;
    symbols_.clear();
    for (const auto& item : text) symbols_.push_back(symbol(item));
    for (int start = 0; start < length(text); ++start) {
      Key key = kEmptySequence;
      for (int n = 0; n < kOrder && start + n < length(text); ++n) {
        key = extend(key, symbols_[start + n]);
        if (!visit(n, key)) break;
      }
    }
  }

  int see(Count& count) const {
    if (count.text != text_) count = {count.allowed, 0, text_};
    return ++count.seen;
  }

  KeyMap<Count> counts_;
  std::vector<uint64_t> symbols_;
  int text_ = 0;
};

}  // namespace detg

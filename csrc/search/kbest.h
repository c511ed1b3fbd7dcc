// The best derivations with distinct strings, found lazily (Huang and Chiang 2005, algorithm 3).
// Duplicates are dropped at every hypothesis, not just at the top, so they never multiply.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "search/hypothesis.h"
#include "search/string_hash.h"

namespace detg {

class KBest {
 public:
  struct Derivation {
    const Hypothesis* step;
    std::vector<uint32_t> ranks;  // which derivation of each tail
    double score;
    StringHash hash{};  // of its words
  };

  // The derivation of that rank among a hypothesis and its alternatives; null if there are fewer.
  const Derivation* get(const Hypothesis& hypothesis, size_t rank);

  const Derivation& tail(const Derivation& derivation, int index) {
    return *get(*derivation.step->tails[index], derivation.ranks[index]);
  }

 private:
  struct Vertex {
    std::deque<Derivation> found;
    std::vector<Derivation> heap;
    std::unordered_set<uint64_t> strings;
    std::optional<Derivation> unexpanded;  // popped, but its successors aren't needed yet
  };

  void push_successors(Vertex& vertex, const Derivation& derivation);
  void hash_string(Derivation& derivation);

  std::unordered_map<const Hypothesis*, Vertex> vertices_;
};

}  // namespace detg

#include "search/kbest.h"

#include <algorithm>

namespace detg {
namespace {

bool worse(const KBest::Derivation& a, const KBest::Derivation& b) { return a.score < b.score; }

KBest::Derivation best_through(const Hypothesis* step) {
  return {step, std::vector<uint32_t>(step->tails.size()), step->score};
}

}  // namespace

const KBest::Derivation* KBest::get(const Hypothesis& hypothesis, size_t rank) {
  Vertex& vertex = vertices_[&hypothesis];
  const auto take = [&](Derivation derivation) {
    hash_string(derivation);
    if (vertex.strings.insert(derivation.hash.value).second) vertex.found.push_back(derivation);
    vertex.unexpanded = std::move(derivation);
  };
  if (vertex.found.empty()) {
    // The winner goes first even on a tie, so that the list opens with the 1-best translation.
    take(best_through(&hypothesis));
    for (const Hypothesis* step = hypothesis.alternative; step; step = step->alternative) {
      vertex.heap.push_back(best_through(step));
    }
    std::make_heap(vertex.heap.begin(), vertex.heap.end(), worse);
  }
  while (vertex.found.size() <= rank) {
    if (vertex.unexpanded) push_successors(vertex, *std::exchange(vertex.unexpanded, {}));
    if (vertex.heap.empty()) return nullptr;
    std::pop_heap(vertex.heap.begin(), vertex.heap.end(), worse);
    Derivation next = std::move(vertex.heap.back());
    vertex.heap.pop_back();
    take(std::move(next));
  }
  return &vertex.found[rank];
}

// As in CubeQueue, each combination of ranks is reached in one way only.
void KBest::push_successors(Vertex& vertex, const Derivation& derivation) {
  for (int index = length(derivation.ranks) - 1; index >= 0; --index) {
    const uint32_t rank = derivation.ranks[index];
    if (const Derivation* next = get(*derivation.step->tails[index], rank + 1)) {
      Derivation& successor = vertex.heap.emplace_back(derivation);
      successor.score += next->score - tail(derivation, index).score;
      ++successor.ranks[index];
      std::push_heap(vertex.heap.begin(), vertex.heap.end(), worse);
    }
    if (rank > 0) break;
  }
}

void KBest::hash_string(Derivation& derivation) {
  derivation.hash = {};
  for (const Symbol& symbol : derivation.step->target()) {
    if (symbol.is_slot()) {
      derivation.hash.append(tail(derivation, symbol.tail()).hash);
    } else {
      derivation.hash.append(key_of(symbol.word));
    }
  }
}

}  // namespace detg

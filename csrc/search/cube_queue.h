// Walks through the corners of many cubes together, best first by the sum of their parts' scores.
// Context plays no part in that order, so the features can score the chosen corners as one batch.
#pragma once

#include <algorithm>
#include <vector>

#include "search/grammar.h"

namespace detg {

class CubeQueue {
 public:
  void clear() {
    cubes_.clear();
    heap_.clear();
    coordinates_.clear();
  }

  void add(const Cube& cube) {
    double priority = cube.best_option + cube.future_cost;
    for (const Hypotheses& tail : cube.tails) priority += tail[0]->score;
    const auto start = static_cast<uint32_t>(coordinates_.size());
    coordinates_.resize(start + 1 + cube.tails.size(), 0);
    heap_.push_back({priority, static_cast<uint32_t>(cubes_.size()), start});
    cubes_.push_back({cube, {}});
  }

  // Calls visit(cube, option, places) for the best `limit` corners. places[k] indexes tail k.
  template <typename Visit>
  void pop(size_t limit, Proposer& proposer, Visit visit) {
    std::make_heap(heap_.begin(), heap_.end());
    for (; limit > 0 && !heap_.empty(); --limit) {
      std::pop_heap(heap_.begin(), heap_.end());
      const Corner corner = heap_.back();
      heap_.pop_back();
      auto& [cube, options] = cubes_[corner.cube];
      if (options.empty()) options = proposer.options(cube.rule_list);
      visit(cube, options[coordinates_[corner.start]], coordinates_.data() + corner.start + 1);
      push_neighbours(corner, cube, options);
    }
  }

 private:
  struct Corner {
    double priority;
    uint32_t cube, start;  // in coordinates_: the option, then a hypothesis for each tail

    bool operator<(const Corner& other) const {
      return priority != other.priority ? priority < other.priority : start > other.start;
    }
  };

  // A corner steps only along the last axis it has moved on, or a later one. So there is one way
  // to each corner, and no need to remember which were seen.
  void push_neighbours(const Corner& corner, const Cube& cube, Span<const Option> options) {
    const size_t axes = 1 + cube.tails.size();
    for (size_t axis = axes; axis-- > 0;) {
      const uint32_t place = coordinates_[corner.start + axis];
      const auto score = [&](size_t at) {
        return axis ? cube.tails[axis - 1][at]->score : options[at].score;
      };
      if (place + 1 < (axis ? cube.tails[axis - 1].size() : options.size())) {
        const auto start = static_cast<uint32_t>(coordinates_.size());
        for (size_t k = 0; k < axes; ++k) {
          coordinates_.push_back(coordinates_[corner.start + k] + (k == axis));
        }
        heap_.push_back({corner.priority + score(place + 1) - score(place), corner.cube, start});
        std::push_heap(heap_.begin(), heap_.end());
      }
      if (place > 0) break;
    }
  }

  std::vector<std::pair<Cube, Span<const Option>>> cubes_;
  std::vector<Corner> heap_;
  std::vector<uint32_t> coordinates_;
};

}  // namespace detg

// Minimum error rate training by exact line search (Och 2003).
//
// Along a direction each candidate's score is a line. A sentence's winner changes only at the
// corners of the lines' upper envelope, so sweeping over all corners visits every value that the
// metric takes. Slopes do not depend on the starting point, so they are sorted once for all
// restarts.
#pragma once

#include "tuning/pool.h"

namespace detg {

class LineSearch {
 public:
  using Vector = std::vector<double>;

  struct Point {
    Vector weights;
    double score;
  };

  // The pool must not change while this lives. The methods may run in several threads.
  LineSearch(const Pool& pool, std::vector<Vector> directions);

  // The best point on one line through `weights`.
  Point along(Vector weights, size_t direction) const;
  // Takes the directions in turn until none of them gains.
  Point climb(Vector weights) const;

 private:
  struct Line {
    float slope;
    uint32_t candidate;
  };

  struct Move {
    double step, score;
  };

  Vector scores(const Vector& weights) const;
  Move best_move(const Vector& scores, size_t direction) const;
  void move(Vector& weights, Vector& scores, size_t direction, double step) const;

  const Pool& pool_;
  const std::vector<Vector> directions_;
  std::vector<size_t> starts_;            // the index of each sentence's first candidate
  std::vector<std::vector<Line>> lines_;  // by direction, then sentence, then rising slope
};

}  // namespace detg

// All the translations that a search of one sentence has kept, read from left to right.
//
// A second pass extends prefixes word by word, whatever order the grammar built them in:
//
//   Extensions next = forest.start(limit);
//   next = forest.extend(some of next.numbers, bonuses, limit);   // until it is empty
//   forest.translation(the number of an extension by kEnd, false);
//
// The forest is walked as by a left-corner parser, so a prefix commits to no rule that it has not
// reached. Each extension carries the exact score of the best translation that starts with it.
#pragma once

#include <unordered_map>

#include "search/batch_search.h"

namespace detg {

// Prefixes that are one word longer, best first.
struct Extensions {
  static constexpr WordId kEnd = -1;

  Array<int64_t> numbers;
  Array<int64_t> parents;  // indexes into the prefixes that were extended
  Array<WordId> words;
  Array<int32_t> links;  // the Affiliation::number of the word's links; 0 if it has none
  Array<double> scores;  // without any bonus
};

class Forest {
 public:
  // Searches the sentence, which must have words and outlive the forest.
  Forest(std::shared_ptr<const Grammar> grammar, const Features& features,
         std::vector<double> weights, const Sentence& sentence, const SearchOptions& options);

  // Both follow the best `limit` ways through the forest, of which several may give one extension.
  Extensions start(size_t limit);
  // A prefix's bonus is what the second pass adds to its score.
  Extensions extend(const Array<int64_t>& prefixes, const Array<double>& bonuses, size_t limit);
  Translation translation(size_t ending, bool with_trace);

 private:
  // One of the ways to build a node: the node's own hypothesis, or one of its alternatives.
  struct Edge {
    const Hypothesis *hypothesis, *node;
    double loss;  // of the goal's best derivation that starts with it, against the best of all
  };
  using Edges = std::vector<Edge>;  // by rising loss
  // How a node's words can begin.
  struct LeftCorners {
    Edges starts;  // those that do not start with a slot
    std::unordered_map<const Hypothesis*, Edges> by_first_tail;
  };
  struct Goal;
  // A place within a rule, before the symbol at `dot`.
  struct Place {
    const Edge* edge;
    size_t dot;
    const Goal* goal;
  };
  // A node that fills a slot, and where to go on once it is complete.
  struct Goal {
    const Hypothesis* node;
    const LeftCorners* corners;
    Place after;
    Key key;
  };
  // The rules that have been completed, from the last one back.
  struct Trail {
    const Hypothesis* hypothesis;
    const Trail* before;
  };
  struct Item {
    Place place;
    const Trail* trail;
    double score;
  };
  struct Prefix {
    Key words;
    std::vector<Item> items;  // best first
  };
  class Expansion;

  bool is_complete(const Item& item) const { return item.trail && !item.trail->hypothesis->rule; }
  Hypothesis* rebuild(const Trail*& trail);
  Item enter(const Hypothesis* node, const Item& outer, const Edge*& last);
  const LeftCorners& left_corners(const Hypothesis* goal);

  const std::shared_ptr<const Grammar> grammar_;
  const std::vector<double> weights_;
  const Sentence& sentence_;
  BatchSearch batch_;
  BeamSearch search_;
  const Hypothesis* root_;
  Arena arena_;
  std::unordered_map<const Hypothesis*, LeftCorners> corners_;
  std::vector<Prefix> prefixes_;
};

}  // namespace detg

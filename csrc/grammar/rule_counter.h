// Turns rule occurrences into relative frequencies in both directions.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "base/key_map.h"
#include "corpus/aligned_pair.h"

namespace detg {

// Detail is whatever else is needed to write a rule out. Occurrences of one rule may differ in it
// (in their inner alignment, say): it needs a key `variant()`, and the most frequent one is kept.
template <typename Detail>
class RuleCounter {
 public:
  struct Counted {
    Key source, target;
    float count;
    Detail detail;
    int32_t origin;  // of the pairs that it occurs in, the shortest
  };

  void add(const AlignedPair& pair, Key source, Key target, float count, const Detail& detail) {
    occurrences_.push_back({source, target, count, detail, pair.number});
    target_totals_[target] += count;
    pair_sizes_.resize(pair.number + 1);
    pair_sizes_.back() = pair.tree.size() + length(pair.target);
  }

  // Calls emit(rule, rank, log p(target|source), log p(source|target)) by rising source key, and
  // for each source by falling count.
  template <typename Emit>
  void finish(Emit emit) && {
    std::sort(occurrences_.begin(), occurrences_.end(), [](const Counted& a, const Counted& b) {
      return std::tuple(a.source, a.target, a.detail.variant()) <
             std::tuple(b.source, b.target, b.detail.variant());
    });
    std::vector<Counted> rules;
    for (size_t next = 0; next < occurrences_.size();) {
      const Key source = occurrences_[next].source;
      double total = 0;
      rules.clear();
      while (next < occurrences_.size() && occurrences_[next].source == source) {
        total += rules.emplace_back(merge_rule(next)).count;
      }
      std::stable_sort(rules.begin(), rules.end(),
                       [](const Counted& a, const Counted& b) { return a.count > b.count; });
      for (int rank = 0; rank < length(rules); ++rank) {
        const Counted& rule = rules[rank];
        emit(rule, rank, static_cast<float>(std::log(rule.count / total)),
             static_cast<float>(std::log(rule.count / *target_totals_.find(rule.target))));
      }
    }
    *this = {};
  }

 private:
  // Sums the occurrences of the rule at `next`, and moves past them.
  Counted merge_rule(size_t& next) const {
    Counted rule = occurrences_[next];
    double total = 0, best = 0, run = 0;
    for (const size_t start = next; next < occurrences_.size(); ++next) {
      const Counted& seen = occurrences_[next];
      if (seen.source != rule.source || seen.target != rule.target) break;
      if (next > start && seen.detail.variant() != occurrences_[next - 1].detail.variant()) run = 0;
      total += seen.count;
      run += seen.count;
      if (run > best) best = run, rule.detail = seen.detail;
      if (std::tie(pair_sizes_[seen.origin], seen.origin) <
          std::tie(pair_sizes_[rule.origin], rule.origin)) {
        rule.origin = seen.origin;
      }
    }
    rule.count = static_cast<float>(total);
    return rule;
  }

  std::vector<Counted> occurrences_;
  KeyMap<double> target_totals_;
  std::vector<int> pair_sizes_;
};

}  // namespace detg

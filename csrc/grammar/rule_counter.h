// Turns rule occurrences into relative frequencies in both directions, within a memory budget.
#pragma once

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "base/key_map.h"
#include "base/spill.h"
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
    float target_total;
  };

  explicit RuleCounter(const Scratch& scratch)
      : by_target_(scratch, "target"), by_source_(scratch, "source") {}

  void add(const AlignedPair& pair, Key source, Key target, float count, const Detail& detail) {
    // By the low bits, since a KeyMap spreads its keys by the high ones.
    by_target_.add(target & 0xff, {source, target, count, detail, pair.number, 0});
    pair_sizes_.resize(pair.number + 1);
    pair_sizes_.back() = pair.tree.size() + length(pair.target);
  }

  // Calls emit(rule, rank, log p(target|source), log p(source|target)) by rising source key, and
  // for each source by falling count.
  template <typename Emit>
  void finish(Emit emit) && {
    for (int bucket = 0; bucket < by_target_.kCount; ++bucket)
      total_targets(by_target_.take(bucket));
    for (int bucket = 0; bucket < by_source_.kCount; ++bucket) merge(by_source_.take(bucket), emit);
  }

 private:
  void total_targets(std::vector<Counted> occurrences) {
    KeyMap<double> totals;
    for (const Counted& seen : occurrences) totals[seen.target] += seen.count;
    for (Counted& seen : occurrences) {
      seen.target_total = static_cast<float>(*totals.find(seen.target));
      by_source_.add(seen.source >> 56, seen);
    }
  }

  template <typename Emit>
  void merge(std::vector<Counted> occurrences, Emit& emit) const {
    std::sort(occurrences.begin(), occurrences.end(), [](const Counted& a, const Counted& b) {
      return std::tuple(a.source, a.target, a.detail.variant()) <
             std::tuple(b.source, b.target, b.detail.variant());
    });
    std::vector<Counted> rules;
    for (size_t next = 0; next < occurrences.size();) {
      const Key source = occurrences[next].source;
      double total = 0;
      rules.clear();
      while (next < occurrences.size() && occurrences[next].source == source) {
        total += rules.emplace_back(merge_rule(occurrences, next)).count;
      }
      if (rules.size() > 1) {
        std::stable_sort(rules.begin(), rules.end(),
                         [](const Counted& a, const Counted& b) { return a.count > b.count; });
      }
      for (int rank = 0; rank < length(rules); ++rank) {
        const Counted& rule = rules[rank];
        emit(rule, rank, static_cast<float>(std::log(rule.count / total)),
             std::log(rule.count / rule.target_total));
      }
    }
  }

  // Sums the occurrences of the rule at `next`, and moves past them.
  Counted merge_rule(const std::vector<Counted>& occurrences, size_t& next) const {
    Counted rule = occurrences[next];
    double total = 0, best = 0, run = 0;
    for (const size_t start = next; next < occurrences.size(); ++next) {
      const Counted& seen = occurrences[next];
      if (seen.source != rule.source || seen.target != rule.target) break;
      if (next > start && seen.detail.variant() != occurrences[next - 1].detail.variant()) run = 0;
      total += seen.count;
      run += seen.count;
      if (run > best) best = run, rule.detail = seen.detail;
      if (next > start && std::tie(pair_sizes_[seen.origin], seen.origin) <
                              std::tie(pair_sizes_[rule.origin], rule.origin)) {
        rule.origin = seen.origin;
      }
    }
    rule.count = static_cast<float>(total);
    return rule;
  }

  Buckets<Counted> by_target_, by_source_;
  std::vector<int> pair_sizes_;
};

}  // namespace detg

// Turns rule occurrences into relative frequencies in both directions, within a memory budget.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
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
    int32_t origin;  // the shortest training pair that has the rule, or -1
    float target_total;

    // log p(target|source) and log p(source|target)
    std::pair<float, float> probabilities(double source_total, double discount) const {
      // This is about count - discount, but stays above zero for a fractional count.
      const double kept = count / (1 + discount / count);
      return {std::log(kept / source_total), std::log(kept / target_total)};
    }
  };

  explicit RuleCounter(const Scratch& scratch)
      : by_source_(scratch, "source", in_memory(scratch)),
        by_target_(scratch, "target", in_memory(scratch)),
        target_totals_(scratch, "total", in_memory(scratch)) {}

  void add(const AlignedPair& pair, Key source, Key target, float count, const Detail& detail) {
    record({source, target, count, detail, pair.number, 0});
    pair_sizes_.resize(pair.number + 1);
    pair_sizes_.back() = pair.tree.size() + length(pair.target);
  }

  // Counts a rule once more than the corpus has it.
  void add_unseen(Key source, Key target, const Detail& detail) {
    record({source, target, 1, detail, -1, 0});
  }

  // Calls emit(rule, rank, its source's total) by rising source key, and for each source by falling
  // count.
  template <typename Emit>
  void finish(Emit emit) && {
    for (int bucket = 0; bucket < kBuckets; ++bucket) total_targets(by_target_.take(bucket));
    for (int bucket = 0; bucket < kBuckets; ++bucket) merge(with_totals(bucket), emit);
  }

 private:
  // The part of an occurrence that its target's total needs. The rest goes to disk only once.
  struct TargetCount {
    Key target;
    float count;
    uint8_t source_bucket;
  };

  static size_t in_memory(const Scratch& scratch) { return scratch.budget / 8 / sizeof(Counted); }
  // This uses the low bits, since a KeyMap spreads its keys by the high ones.
  static uint8_t target_bucket(Key target) { return target & 0xff; }

  void record(const Counted& seen) {
    const auto source_bucket = static_cast<uint8_t>(seen.source >> 56);
    by_source_.add(source_bucket, seen);
    by_target_.add(target_bucket(seen.target), {seen.target, seen.count, source_bucket});
  }

  // Short pairs come first, and no pair at all comes last.
  std::pair<int, int32_t> origin_rank(int32_t origin) const {
    return {origin < 0 ? INT_MAX : pair_sizes_[origin], origin};
  }

  void total_targets(const std::vector<TargetCount>& counts) {
    KeyMap<double> totals;
    for (const TargetCount& seen : counts) totals[seen.target] += seen.count;
    for (const TargetCount& seen : counts) {
      target_totals_.add(seen.source_bucket, static_cast<float>(*totals.find(seen.target)));
    }
  }

  // A bucket's totals come by target bucket, and within that in the order of the occurrences.
  std::vector<Counted> with_totals(int bucket) {
    std::vector<Counted> occurrences = by_source_.take(bucket);
    const std::vector<float> totals = target_totals_.take(bucket);
    std::array<size_t, kBuckets + 1> next{};
    for (const Counted& seen : occurrences) ++next[target_bucket(seen.target) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (Counted& seen : occurrences)
      seen.target_total = totals[next[target_bucket(seen.target)]++];
    return occurrences;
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
      for (int rank = 0; rank < length(rules); ++rank) emit(rules[rank], rank, total);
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
      if (next > start && origin_rank(seen.origin) < origin_rank(rule.origin)) {
        rule.origin = seen.origin;
      }
    }
    rule.count = static_cast<float>(total);
    return rule;
  }

  Buckets<Counted> by_source_;
  Buckets<TargetCount> by_target_;
  Buckets<float> target_totals_;
  std::vector<int> pair_sizes_;
};

}  // namespace detg

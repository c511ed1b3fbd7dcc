// The n-best lists of all tuning rounds, merged.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuning/bleu.h"

namespace detg {

inline size_t highest(const std::vector<double>& scores) {
  return std::max_element(scores.begin(), scores.end()) - scores.begin();
}

class Pool {
 public:
  struct List {
    References references;
    std::vector<float> values{};  // a row for each candidate
    std::vector<BleuStats> stats{};
    KeyMap<bool> seen{};

    std::vector<double> scores(const std::vector<double>& weights) const {
      std::vector<double> all;
      for (auto row = values.begin(); row != values.end(); row += weights.size()) {
        all.push_back(std::inner_product(weights.begin(), weights.end(), row, 0.0));
      }
      return all;
    }
  };

  // references[sentence][reference] is a list of words.
  Pool(const std::vector<std::vector<std::vector<WordId>>>& references, size_t value_count)
      : value_count_(value_count) {
    for (const auto& of_sentence : references) lists_.push_back({References(of_sentence)});
  }

  // Whether the candidate is new. The same words with other values are another candidate.
  bool add(size_t sentence, const std::vector<WordId>& words, const std::vector<double>& values) {
    if (values.size() != value_count_) throw std::invalid_argument("wrong number of values");
    List& list = lists_.at(sentence);
    Key key = sequence_key(words);
    // Rounded, since sums differ in their last bits with the order of the terms.
    for (const double value : values) key = extend(key, std::llround(value * 1000));
    if (std::exchange(list.seen[key], true)) return false;
    list.values.insert(list.values.end(), values.begin(), values.end());
    list.stats.push_back(list.references.compare(words));
    return true;
  }

  // Of one translation for each sentence.
  double bleu(const std::vector<std::vector<WordId>>& translations) const {
    BleuStats total;
    for (size_t sentence = 0; sentence < lists_.size(); ++sentence) {
      total.add(lists_[sentence].references.compare(translations.at(sentence)));
    }
    return total.bleu();
  }

  // Of the candidates that these weights put first.
  double bleu_with(const std::vector<double>& weights) const {
    if (weights.size() != value_count_) throw std::invalid_argument("wrong number of weights");
    BleuStats total;
    for (const List& list : lists_) {
      if (!list.stats.empty()) total.add(list.stats[highest(list.scores(weights))]);
    }
    return total.bleu();
  }

  // "values" and "stats" (matches, totals, reference length) have a row for each candidate, and
  // "offsets" says which rows are each sentence's.
  Arrays arrays() const {
    std::vector<float> values;
    std::vector<int32_t> stats;
    std::vector<int64_t> offsets{0};
    for (const List& list : lists_) {
      values.insert(values.end(), list.values.begin(), list.values.end());
      for (const BleuStats& row : list.stats) {
        stats.insert(stats.end(), row.matches.begin(), row.matches.end());
        stats.insert(stats.end(), row.totals.begin(), row.totals.end());
        stats.push_back(row.reference_length);
      }
      offsets.push_back(offsets.back() + list.stats.size());
    }
    Arrays arrays;
    arrays.put("values", std::move(values));
    arrays.put("stats", std::move(stats));
    arrays.put("offsets", std::move(offsets));
    return arrays;
  }

  size_t value_count() const { return value_count_; }
  const std::vector<List>& lists() const { return lists_; }

 private:
  size_t value_count_;
  std::vector<List> lists_;
};

}  // namespace detg

#include "parser/dependency_parser.h"

#include "base/checks.h"

namespace detg {
namespace {

constexpr int kEpochs = 3;
constexpr int kNone = -1;

enum Task { kTagging = 1, kAttaching, kNaming };
enum Move { kShift, kLeftArc, kRightArc, kMoves };

// One sentence while it is parsed. `choose` makes each decision, so that training shares all this.
// Stored models depend on every feature here.
class Analysis {
 public:
  Analysis(const SpeltSentences& text, size_t sentence)
      : first(text.offsets[sentence]),
        size(text.offsets[sentence + 1] - first),
        tags(size, kNone),
        heads(size, kNone),
        relations(size, kNone),
        spellings_(text.spellings),
        leftmost_(size + 1, kNone),
        rightmost_(size + 1, kNone),
        dependents_(size + 1) {}

  template <typename Choose>
  void tag(const Choose& choose) {
    for (int at = 0; at < size; ++at) tags[at] = choose(at, tag_features(at));
  }

  // The buffer ends in a word past the last, on which the roots hang.
  template <typename Choose>
  void attach(const Choose& choose) {
    while (next < size || !stack.empty()) {
      const int move = stack.empty() ? kShift : choose(move_features());
      if (move == kShift) {
        stack.push_back(next++);
        continue;
      }
      const int dependent = top(0), head = move == kLeftArc ? next : top(1);
      stack.pop_back();
      heads[dependent] = head < size ? head : kNone;
      (move == kLeftArc ? leftmost_ : rightmost_)[head] = dependent;
      ++dependents_[head];
    }
  }

  template <typename Choose>
  void name(const Choose& choose) {
    for (int at = 0; at < size; ++at) relations[at] = choose(at, relation_features(at));
  }

  // Only the last word on the stack may become a root.
  bool allows(int move) const {
    if (move == kRightArc) return stack.size() > 1;
    return next < size || (move == kLeftArc && stack.size() == 1);
  }

  // How many of the right arcs a move rules out.
  int cost(int move, const int32_t* right) const {
    const auto head = [&](int at) { return right[at] < 0 ? size : right[at]; };
    int lost = 0;
    if (move == kShift) {
      for (const int at : stack) lost += (head(at) == next) + (head(next) == at && at != top(0));
      return lost;
    }
    for (int at = next; at < size; ++at) lost += head(at) == top(0);
    const int own = head(top(0));
    return lost + (move == kLeftArc ? own == top(1) || own > next : own >= next);
  }

  const int64_t first;
  const int size;
  std::vector<int32_t> tags, heads, relations;
  std::vector<int> stack;
  int next = 0;

 private:
  using Column = SpeltSentences::Column;

  bool has(int at) const { return at >= 0 && at < size; }
  int top(size_t depth) const { return depth < stack.size() ? stack.rbegin()[depth] : kNone; }
  uint32_t word(int at, Column column = Column::kWord) const {
    return has(at) ? spellings_[first + at][column] : 0;
  }
  int tag_at(int at) const { return has(at) ? tags[at] : kNone; }
  int left_tag(int at) const { return has(at) ? tag_at(leftmost_[at]) : kNone; }
  int right_tag(int at) const { return has(at) ? tag_at(rightmost_[at]) : kNone; }
  int count(int at) const { return has(at) ? std::min(dependents_[at], 4) : kNone; }
  static int bucket(int distance) { return distance < 5 ? distance : distance < 10 ? 5 : 6; }

  FeatureKeys tag_features(int at) const {
    FeatureKeys features(kTagging);
    for (int column = 0; column < Column::kColumns; ++column) {
      features.add(word(at, static_cast<Column>(column)));
    }
    for (const int other : {at - 2, at - 1, at + 1, at + 2}) features.add(word(other));
    features.add(tag_at(at - 1));
    features.add(tag_at(at - 1), tag_at(at - 2));
    features.add(tag_at(at - 1), word(at));
    features.add(word(at), word(at + 1));
    features.add(word(at + 1, Column::kLastTwo), word(at + 1, Column::kShape));
    return features;
  }

  FeatureKeys move_features() const {
    const int s0 = top(0), s1 = top(1), b0 = next, b1 = next + 1;
    const int ts0 = tag_at(s0), ts1 = tag_at(s1), tb0 = tag_at(b0), tb1 = tag_at(b1);
    const int ahead = bucket(b0 - s0), back = s1 < 0 ? kNone : bucket(s0 - s1);
    FeatureKeys features(kAttaching);
    for (const int at : {s0, s1, b0, b1}) features.add(word(at), tag_at(at));
    features.add(ts0, tb0);
    features.add(ts0, ts1);
    features.add(word(s0), word(b0));
    features.add(word(s0), word(s1));
    features.add(word(s0), tb0);
    features.add(word(s0), ts1);
    features.add(word(b0), ts0);
    features.add(word(s1), ts0);
    features.add(word(b0), ts0, ts1);
    features.add(word(b1), ts0, tb0);
    features.add(ts0, tb0, tb1);
    features.add(ts0, ts1, tb0);
    features.add(ts0, ts1, tag_at(top(2)));
    features.add(ts0, tb0, tb1, tag_at(next + 2));
    features.add(ts0, ts1, tb0, tb1);
    features.add(ts0, tb0, left_tag(s0));
    features.add(ts0, tb0, right_tag(s0));
    features.add(ts0, tb0, left_tag(b0));
    features.add(ts0, ts1, left_tag(s0));
    features.add(ts0, ts1, right_tag(s0));
    features.add(ts0, ts1, left_tag(s1));
    features.add(ts0, ts1, right_tag(s1));
    features.add(ts0, tb0, ahead);
    features.add(ts0, ts1, back);
    features.add(ts0, count(s0), word(leftmost_[s0]));
    features.add(tb0, count(b0), word(leftmost_[b0]));
    features.add(ts0, tb0, word(b0 - 1));
    features.add(ts0, ts1, word(s0 - 1));
    return features;
  }

  FeatureKeys relation_features(int at) const {
    const int head = heads[at], side = head < 0 ? 0 : head < at ? 1 : 2;
    FeatureKeys features(kNaming);
    features.add(side, tags[at]);
    features.add(side, word(at));
    features.add(side, word(head), tags[at]);
    features.add(side, tags[at], tag_at(head));
    features.add(side, tags[at], tag_at(head), bucket(std::abs(head - at)));
    features.add(side, tags[at], left_tag(at), right_tag(at));
    features.add(side, tags[at], word(leftmost_[at]));
    features.add(side, tags[at], word(rightmost_[at]));
    features.add(side, tags[at], tag_at(at - 1), tag_at(at + 1));
    features.add(side, tags[at], word(at + 1));
    return features;
  }

  const Array2D<uint32_t>& spellings_;
  std::vector<int> leftmost_, rightmost_, dependents_;
};

// The best label of those that pass the test.
template <typename Test>
int best_label(const LabelScores& scores, int labels, const Test& passes) {
  int best = kNone;
  for (int label = 0; label < labels; ++label) {
    if (passes(label) && (best == kNone || scores[label] > scores[best])) best = label;
  }
  return best;
}

template <typename Model>
int choose_label(Model& model, const FeatureKeys& features, int labels) {
  LabelScores scores;
  model.score(features, labels, scores);
  return std::max_element(scores.begin(), scores.begin() + labels) - scores.begin();
}

// Each part learns from what the parts before it found, mistakes included.
void learn(PerceptronLearner& learner, Analysis analysis, const Parses& right, LabelCounts labels,
           bool explores) {
  const auto learn_label = [&](const Array<int32_t>& truth, int count) {
    return [&, count](int at, const FeatureKeys& features) {
      const int found = choose_label(learner, features, count), wanted = truth[analysis.first + at];
      if (found != wanted) learner.correct(features, wanted, found);
      return found;
    };
  };
  analysis.tag(learn_label(right.tags, labels.tags));
  analysis.attach([&](const FeatureKeys& features) {
    LabelScores scores;
    learner.score(features, kMoves, scores);
    std::array<int, kMoves> costs;
    for (int move = 0; move < kMoves; ++move) {
      const int32_t* heads = &right.heads[analysis.first];
      costs[move] = analysis.allows(move) ? analysis.cost(move, heads) : INT32_MAX;
    }
    const int least = *std::min_element(costs.begin(), costs.end());
    const int found = best_label(scores, kMoves, [&](int move) { return analysis.allows(move); });
    const int wanted = best_label(scores, kMoves, [&](int move) { return costs[move] == least; });
    if (found != wanted) learner.correct(features, wanted, found);
    return explores ? found : wanted;
  });
  analysis.name(learn_label(right.relations, labels.relations));
}

}  // namespace

void SpeltSentences::check() const {
  check_length("a row of spellings", spellings.columns(), kColumns);
  if (offsets.empty()) throw std::invalid_argument("'offsets' is empty");
  check_offsets("offsets", offsets, offsets.size() - 1, spellings.rows());
}

void LabelCounts::check() const {
  if (std::min(tags, relations) < 1 || std::max(tags, relations) > kMaxLabels) {
    throw std::invalid_argument("there are too many labels, or none");
  }
}

Array<int8_t> train_parser(const SpeltSentences& text, const Parses& right, LabelCounts labels,
                           size_t size, const Progress& progress) {
  for (const auto* column : {&right.tags, &right.heads, &right.relations}) {
    check_length("a column of the trees", column->size(), text.spellings.rows());
  }
  check_range("tags", right.tags, 0, labels.tags);
  check_range("relations", right.relations, 0, labels.relations);
  PerceptronLearner learner(size + 1);
  const size_t count = text.offsets.size() - 1;
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    for (size_t sentence = 0; sentence < count; ++sentence) {
      if (sentence % 1024 == 0) progress(epoch * count + sentence, kEpochs * count);
      learn(learner, Analysis(text, sentence), right, labels, epoch > 0);
    }
  }
  return learner.averaged();
}

Parses parse(const LazyArray<int8_t>& weights, const SpeltSentences& text, LabelCounts labels) {
  const Perceptron model(weights);
  const auto choose = [&](int count) {
    return [&, count](int, const FeatureKeys& keys) { return choose_label(model, keys, count); };
  };
  std::vector<int32_t> tags, heads, relations;
  for (size_t sentence = 0; sentence + 1 < text.offsets.size(); ++sentence) {
    Analysis analysis(text, sentence);
    analysis.tag(choose(labels.tags));
    analysis.attach([&](const FeatureKeys& features) {
      LabelScores scores;
      model.score(features, kMoves, scores);
      return best_label(scores, kMoves, [&](int move) { return analysis.allows(move); });
    });
    analysis.name(choose(labels.relations));
    tags.insert(tags.end(), analysis.tags.begin(), analysis.tags.end());
    heads.insert(heads.end(), analysis.heads.begin(), analysis.heads.end());
    relations.insert(relations.end(), analysis.relations.begin(), analysis.relations.end());
  }
  return {std::move(tags), std::move(heads), std::move(relations)};
}

}  // namespace detg

#include "lm/ngram_model.h"

#include <cmath>
#include <numeric>

#include "base/checks.h"

namespace detg {
namespace {

using Weights = NgramWeights;

constexpr std::optional<NgramTables::Table> NgramTables::* kHashTables[] = {
    &NgramTables::order2, &NgramTables::order3, &NgramTables::order4, &NgramTables::order5,
    &NgramTables::order6};
static_assert(std::size(kHashTables) == kMaxOrder - 1);

Key ngram_key(const WordId* words, int order) {
  Key key = kEmptySequence;
  while (order--) key = extend(key, words[order]);
  return key;
}

class Compiler {
 public:
  explicit Compiler(const NgramList& list) : unigrams_(list.vocabulary.size()) {
    for (int order = 1; order <= length(list.orders); ++order) {
      const Ngrams& ngrams = list.orders[order - 1];
      if (order > 1) tables_.emplace_back(ngrams.size());
      for (size_t index = 0; index < ngrams.size(); ++index) {
        if (const size_t ahead = index + kPrefetchAhead; ahead < ngrams.size()) {
          prefetch(&ngrams.words[ahead * order], order);
        }
        insert(&ngrams.words[index * order], order) = {ngrams.probabilities[index],
                                                       ngrams.backoffs[index]};
      }
    }
  }

  NgramTables finish() && {
    NgramTables compiled;
    compiled.order1 = std::move(unigrams_);
    for (int index = 0; index < length(tables_); ++index) {
      compiled.*kHashTables[index] = std::move(tables_[index]).release();
    }
    compiled.order = std::vector<int32_t>{length(tables_) + 1};
    return compiled;
  }

 private:
  // Fetches the slots that `insert` will look up.
  void prefetch(const WordId* words, int order) const {
    if (order > 1) tables_[order - 2].prefetch(ngram_key(words, order));
    for (int k = 0; order > 2 && k < 2; ++k) {
      tables_[order - 3].prefetch(ngram_key(words + k, order - 1));
    }
  }

  Weights& insert(const WordId* words, int order) {
    if (order == 1) return unigrams_[words[0]];
    const Weights context = require(words, order - 1), suffix = require(words + 1, order - 1);
    return tables_[order - 2][ngram_key(words, order)] = {context.backoff + suffix.probability, 0};
  }

  // Look-up stops at the first n-gram that is missing, but pruned models leave out parts of
  // n-grams that they keep. Such a part is put back with the score that backing off gives it.
  Weights require(const WordId* words, int order) {
    if (order == 1) return unigrams_[words[0]];
    const Weights* known = tables_[order - 2].find(ngram_key(words, order));
    return known ? *known : insert(words, order);
  }

  std::vector<Weights> unigrams_;
  std::vector<KeyMap<Weights>> tables_;
};

constexpr int kLevels = 256;

// Cuts the range of one of an n-gram's two values into equal steps.
class Quantiser {
 public:
  void include(float value) {
    low_ = std::min(low_, std::max(value, kFloor));
    high_ = std::max(high_, std::min(value, -kFloor));
  }
  uint8_t code(float value) const {
    return std::lround((high_ - std::clamp(value, low_, high_)) / step());
  }
  float level(int code) const { return high_ - code * step(); }

 private:
  static constexpr float kFloor = -12;  // ARPA files write -99 for what never happens

  float step() const { return (high_ - low_) / (kLevels - 1); }

  float low_ = -1, high_ = 0;
};

void check_order(const Array<int32_t>& order) {
  check_length("order", order.size(), 1);
  check_range("order", order, 1, kMaxOrder + 1);
}

}  // namespace

Key LmState::signature() const {
  Key key = extend(prefix_size ? prefix_keys[prefix_size - 1] : 0, closed);
  for (int k = 0; k < history_size; ++k) key = extend(key, history[k]);
  return key;
}

void NgramTables::check() const {
  check_order(order);
  for (int n = 2; n <= order[0]; ++n) {
    if (this->*kHashTables[n - 2]) continue;
    throw std::invalid_argument("the " + std::to_string(n) + "-grams are missing");
  }
}

PackedNgrams PackedNgrams::of(const NgramTables& tables) {
  const auto for_each_ngram = [&](const auto& visit) {
    for (int n = 2; n <= tables.order[0]; ++n) {
      for (const auto& [key, weights] : (tables.*kHashTables[n - 2])->verified()) {
        if (key) visit(key, weights);
      }
    }
  };
  Quantiser probabilities, backoffs;
  size_t count = 0;
  for_each_ngram([&](Key, const Weights& weights) {
    probabilities.include(weights.probability);
    backoffs.include(weights.backoff);
    ++count;
  });
  auto items = large_room<std::pair<Key, NgramSlot>>(count);
  for_each_ngram([&](Key key, const Weights& weights) {
    items.push_back(
        {key, {0, probabilities.code(weights.probability), backoffs.code(weights.backoff)}});
  });
  std::vector<Weights> levels;
  for (int code = 0; code < kLevels; ++code) {
    levels.push_back({probabilities.level(code), backoffs.level(code)});
  }
  return {tables.order1, PerfectHash<NgramSlot>::build(items), std::move(levels), tables.order,
          tables.vocabulary};
}

void PackedNgrams::check() const {
  check_order(order);
  check_length("levels", levels.size(), kLevels);
}

NgramTables NgramModel::compile(const NgramList& list) {
  NgramTables compiled = Compiler(list).finish();
  std::vector<uint8_t> text;
  for (const std::string& word : list.vocabulary) {
    text.insert(text.end(), word.begin(), word.end());
    text.push_back('\n');
  }
  compiled.vocabulary = std::move(text);
  return compiled;
}

NgramModel::NgramModel(const NgramTables& tables)
    : order_(tables.order[0]), unigrams_(tables.order1) {
  for (int n = 2; n <= order_; ++n) tables_.push_back(*(tables.*kHashTables[n - 2]));
}

NgramModel::NgramModel(const PackedNgrams& packed)
    : order_(packed.order[0]),
      unigrams_(packed.order1),
      longer_(packed.longer),
      levels_(packed.levels) {}

inline std::optional<Weights> NgramModel::look_up(Key key, int order) const {
  if (levels_.empty()) {
    const Weights* weights = find(tables_[order - 2], key);
    return weights ? std::optional(*weights) : std::nullopt;
  }
  const NgramSlot* slot = longer_.find(key);
  if (!slot) return {};
  return Weights{levels_[slot->probability].probability, levels_[slot->backoff].backoff};
}

void NgramModel::expect(const LmState& state, const LmState& next, std::vector<Key>& keys) {
  if (!state.history_size || !next.prefix_size) return;
  const Key bigram = extend(next.prefix_keys[0], state.history[0]);
  keys.push_back(bigram);
  if (state.history_size > 1) keys.push_back(extend(bigram, state.history[1]));
  if (next.prefix_size > 1) keys.push_back(extend(next.prefix_keys[1], state.history[0]));
}

void NgramModel::expect(Span<const WordId> words, std::vector<Key>& keys) const {
  for (int last = 0; last < length(words); ++last) {
    unigrams_.prefetch(std::min<size_t>(words[last], unigrams_.size() - 1));
    if (last > 0) keys.push_back(key_of(words[last], words[last - 1]));
    if (last > 1) keys.push_back(extend(keys.back(), words[last - 2]));
  }
}

void NgramModel::prefetch(Span<const Key> keys) const {
  if (!levels_.empty()) longer_.prefetch(keys);
}

LmState NgramModel::sentence_start() const {
  LmState state;
  state.closed = true;
  state.history_size = order_ > 1;
  state.history[0] = kSentenceStart;
  state.backoffs[0] = unigrams_.at(kSentenceStart).backoff;
  return state;
}

float NgramModel::append(LmState& state, WordId word) const {
  const Weights& weights = unigrams_.at(word);
  LmState single;
  single.closed = order_ == 1;
  single.prefix_size = single.history_size = order_ > 1;
  single.prefix_keys[0] = key_of(word);
  single.prefix_probabilities[0] = weights.probability;
  single.history[0] = word;
  single.backoffs[0] = weights.backoff;
  return weights.probability + append(state, single);
}

float NgramModel::append(LmState& state, const LmState& next) const {
  float change = 0;
  // How many of the state's last words still form a known n-gram with the words taken from `next`.
  int reach = state.history_size;
  for (int taken = 1; taken <= next.prefix_size; ++taken) {
    Key key = next.prefix_keys[taken - 1];
    float probability = next.prefix_probabilities[taken - 1];
    int matched = 0;
    for (; matched < reach; ++matched) {
      const Key longer = extend(key, state.history[matched]);
      const std::optional<Weights> weights = look_up(longer, taken + matched + 1);
      if (!weights) break;
      key = longer;
      probability = weights->probability;
      state.backoffs[matched] = weights->backoff;
    }
    change += std::accumulate(state.backoffs + matched, state.backoffs + reach,
                              probability - next.prefix_probabilities[taken - 1]);
    state.closed |= matched < state.history_size || taken + matched >= order_;
    if (!state.closed) {
      state.prefix_keys[state.prefix_size] = key;
      state.prefix_probabilities[state.prefix_size++] = probability;
    }
    reach = std::min(matched, order_ - 1 - taken);
  }
  if (next.closed) {
    change = std::accumulate(state.backoffs, state.backoffs + reach, change);
    state.closed = true;
    reach = 0;
  }
  for (int k = reach - 1; k >= 0; --k) {
    state.history[k + next.history_size] = state.history[k];
    state.backoffs[k + next.history_size] = state.backoffs[k];
  }
  for (int k = 0; k < next.history_size; ++k) {
    state.history[k] = next.history[k];
    state.backoffs[k] = next.backoffs[k];
  }
  state.history_size = static_cast<uint8_t>(next.history_size + reach);
  return change;
}

}  // namespace detg

#include "lm/ngram_model.h"

#include <numeric>

namespace detg {
namespace {

using Weights = NgramModel::Weights;

std::string table_name(int order) { return "order" + std::to_string(order); }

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

  Arrays finish() && {
    Arrays compiled;
    compiled.put(table_name(1), std::move(unigrams_));
    for (int index = 0; index < length(tables_); ++index) {
      compiled.put(table_name(index + 2), std::move(tables_[index]).release());
    }
    compiled.put("order", std::vector<int32_t>{length(tables_) + 1});
    return compiled;
  }

 private:
  // What `insert` will look up.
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

}  // namespace

Key Piece::signature() const {
  Key key = extend(opening_size ? opening_keys[opening_size - 1] : 0, closed);
  for (int k = 0; k < history_size; ++k) key = extend(key, history[k]);
  return key;
}

Arrays NgramModel::compile(const NgramList& list) { return Compiler(list).finish(); }

NgramModel::NgramModel(const Arrays& compiled)
    : arrays_(compiled), unigrams_(compiled.get_lazily<Weights>(table_name(1))) {
  const int order = compiled.number("order");
  if (order > kMaxOrder) throw std::invalid_argument("the model's order is too high");
  for (int n = 2; n <= order; ++n) {
    tables_.push_back(compiled.get_lazily<Slot<Weights>>(table_name(n)));
  }
}

Piece NgramModel::sentence_start() const {
  Piece piece;
  piece.closed = true;
  piece.history_size = order() > 1;
  piece.history[0] = kSentenceStart;
  piece.backoffs[0] = unigrams_.at(kSentenceStart).backoff;
  return piece;
}

float NgramModel::append(Piece& piece, WordId word) const {
  const Weights& weights = unigrams_.at(word);
  Piece single;
  single.closed = order() == 1;
  single.opening_size = single.history_size = order() > 1;
  single.opening_keys[0] = key_of(word);
  single.opening_probabilities[0] = weights.probability;
  single.history[0] = word;
  single.backoffs[0] = weights.backoff;
  return weights.probability + append(piece, single);
}

float NgramModel::append(Piece& piece, const Piece& next) const {
  float change = 0;
  // How many of the piece's last words still form a known n-gram with the words taken from `next`.
  int reach = piece.history_size;
  for (int taken = 1; taken <= next.opening_size; ++taken) {
    Key key = next.opening_keys[taken - 1];
    float probability = next.opening_probabilities[taken - 1];
    int matched = 0;
    for (; matched < reach; ++matched) {
      const Key longer = extend(key, piece.history[matched]);
      const Weights* weights = find(tables_[taken + matched - 1], longer);
      if (!weights) break;
      key = longer;
      probability = weights->probability;
      piece.backoffs[matched] = weights->backoff;
    }
    change += std::accumulate(piece.backoffs + matched, piece.backoffs + reach,
                              probability - next.opening_probabilities[taken - 1]);
    piece.closed |= matched < piece.history_size || taken + matched >= order();
    if (!piece.closed) {
      piece.opening_keys[piece.opening_size] = key;
      piece.opening_probabilities[piece.opening_size++] = probability;
    }
    reach = std::min(matched, order() - 1 - taken);
  }
  if (next.closed) {
    change = std::accumulate(piece.backoffs, piece.backoffs + reach, change);
    piece.closed = true;
    reach = 0;
  }
  for (int k = reach - 1; k >= 0; --k) {
    piece.history[k + next.history_size] = piece.history[k];
    piece.backoffs[k + next.history_size] = piece.backoffs[k];
  }
  for (int k = 0; k < next.history_size; ++k) {
    piece.history[k] = next.history[k];
    piece.backoffs[k] = next.backoffs[k];
  }
  piece.history_size = static_cast<uint8_t>(next.history_size + reach);
  return change;
}

}  // namespace detg

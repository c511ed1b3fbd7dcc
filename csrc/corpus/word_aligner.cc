#include "corpus/word_aligner.h"

#include <array>
#include <cmath>
#include <numeric>

#include "base/checks.h"
#include "base/hash.h"
#include "base/large_vector.h"

namespace detg {
namespace {

using Link = int16_t;
constexpr Link kNoLink = -1;

constexpr float kWordPrior = 0.001f, kJumpPrior = 0.5f, kFertilityPrior = 0.5f;
constexpr float kNoLinkShare = 0.2f;
constexpr int kFertilityLevels = 8;
constexpr size_t kAhead = 6;  // tokens whose sentences are being fetched

enum Model { kWords, kJumps, kFertility };

// A target word in its sentence.
struct Token {
  uint32_t index, source_start;
  int16_t source_size, before, after;  // the last two count the target's other words
  WordId linked = kNoLink;             // the source word, which is kept here to spare cache misses
};

size_t vocabulary_size(const Sentences& text) {
  return text.words.empty() ? 0 : 1 + *std::max_element(text.words.begin(), text.words.end());
}

// Samples all the tokens of one target word in a row. Then only that word's counts are needed, and
// they fit in a plain array.
class Sampler {
 public:
  Sampler(const Sentences& sources, const Sentences& targets)
      : sources_(sources.words),
        source_offsets_(sources.offsets),
        target_offsets_(targets.offsets),
        starts_(vocabulary_size(targets) + 1),
        prior_total_(kWordPrior * starts_.size()),
        words_(large_vector<Word>(vocabulary_size(sources))),
        links_(large_vector<Link>(targets.words.size())),
        fertilities_(large_vector<int16_t>(sources_.size())) {
    for (const WordId word : targets.words) ++starts_[word];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    tokens_.resize(links_.size());
    for (size_t pair = 0; pair < targets.size(); ++pair) {
      const int64_t first = targets.offsets[pair], end = targets.offsets[pair + 1];
      const int64_t source_size = sources.offsets[pair + 1] - sources.offsets[pair];
      if (std::max(source_size, end - first) >= INT16_MAX) throw std::length_error("too long");
      longest_ = std::max<int>(longest_, source_size);
      for (int64_t index = first; index < end; ++index) {
        tokens_[--starts_[targets.words[index]]] = {
            static_cast<uint32_t>(index), static_cast<uint32_t>(sources.offsets[pair]),
            static_cast<int16_t>(source_size), static_cast<int16_t>(index - first),
            static_cast<int16_t>(end - index - 1)};
      }
    }
    sums_.resize(longest_ + 1);
    jumps_.assign(2 * longest_ + 3, 1);
  }

  void restart(Key seed) {
    random_ = seed;
    std::fill(words_.begin(), words_.end(), Word{0, 0, 1 / prior_total_});
    std::fill(fertilities_.begin(), fertilities_.end(), 0);
    unlinked_ = {0, 0, 1 / prior_total_};
    for (Token& token : tokens_) {
      const bool is_linked = token.source_size && uniform() >= kNoLinkShare;
      link(token, is_linked ? static_cast<Link>(uniform() * token.source_size) : kNoLink);
      word_of(token).with_target = 0;
    }
  }

  // If `best` is given, it gets each token's likeliest link.
  template <Model kModel>
  void sweep(Link* best = nullptr) {
    if (kModel >= kJumps) estimate_jumps();
    if (kModel >= kFertility) estimate_fertilities();
    for (size_t word = 0; word + 1 < starts_.size(); ++word) {
      const size_t first = starts_[word], end = starts_[word + 1];
      for (size_t k = first; k < end; ++k) ++word_of(tokens_[k]).with_target;
      for (size_t k = first; k < end; ++k) {
        const Token& later = tokens_[std::min(k + kAhead, tokens_.size() - 1)];
        __builtin_prefetch(sources_.begin() + later.source_start);
        __builtin_prefetch(sources_.begin() + later.source_start + later.source_size);
        __builtin_prefetch(fertilities_.data() + later.source_start);
        __builtin_prefetch(&links_[later.index]);
        const Token& next = tokens_[std::min(k + 1, tokens_.size() - 1)];
        for (int at = 0; at < next.source_size; ++at) {
          __builtin_prefetch(&words_[sources_[next.source_start + at]]);
        }
        sample<kModel>(tokens_[k], best);
      }
      for (size_t k = first; k < end; ++k) word_of(tokens_[k]).with_target = 0;
    }
  }

 private:
  struct Word {
    int with_target = 0, total = 0;  // its links to the current target word, and to any
    float scale = 1;                 // one over the total and its prior
    std::array<float, kFertilityLevels> one_more{};  // the odds of a further link, by fertility

    float probability() const { return (with_target + kWordPrior) * scale; }
  };

  float uniform() { return (extend(random_++, 0) >> 40) * 0x1p-24f; }

  Word& word_of(const Token& token) {
    return token.linked == kNoLink ? unlinked_ : words_[token.linked];
  }

  void link(Token& token, Link at) {
    links_[token.index] = at;
    token.linked = at == kNoLink ? kNoLink : sources_[token.source_start + at];
    count(token, 1);
  }

  void count(const Token& token, int change) {
    Word& word = word_of(token);
    word.with_target += change;
    word.total += change;
    word.scale = 1 / (word.total + prior_total_);
    if (token.linked != kNoLink) fertilities_[token.source_start + links_[token.index]] += change;
  }

  // The nearest link before the token, and after it. The ends of the sentence count as linked.
  std::pair<int, int> neighbours(const Token& token) const {
    const Link* own = &links_[token.index];
    int previous = kNoLink, next = kNoLink;
    for (int k = 1; k <= token.before && previous == kNoLink; ++k) previous = own[-k];
    for (int k = 1; k <= token.after && next == kNoLink; ++k) next = own[k];
    return {previous, next == kNoLink ? token.source_size : next};
  }

  float jump(int distance) const { return jumps_[longest_ + 1 + distance]; }

  template <Model kModel>
  void sample(Token& token, Link* best) {
    count(token, -1);
    const auto [previous, next] = kModel >= kJumps ? neighbours(token) : std::pair(0, 0);
    float sum = kNoLinkShare * unlinked_.probability(), most = 0;
    if (kModel >= kJumps) sum *= jump(next - previous);
    if (best) best[token.index] = kNoLink, most = sum;
    sums_[0] = sum;
    for (int at = 0; at < token.source_size; ++at) {
      const Word& word = words_[sources_[token.source_start + at]];
      float weight = word.probability();
      if (kModel >= kJumps) weight *= jump(at - previous) * jump(next - at);
      if (kModel >= kFertility) weight *= word.one_more[fertility(token.source_start + at)];
      if (best && weight > most) best[token.index] = at, most = weight;
      sums_[at + 1] = sum += weight;
    }
    const float drawn = uniform() * sum;
    const auto is_passed = [&](float each) { return each < drawn; };
    link(token, std::count_if(&sums_[0], &sums_[token.source_size], is_passed) - 1);
  }

  int fertility(size_t index) const {
    return std::min<int>(fertilities_[index], kFertilityLevels - 1);
  }

  void estimate_jumps() {
    std::vector<double> counts(jumps_.size(), kJumpPrior);
    for (size_t pair = 0; pair + 1 < source_offsets_.size(); ++pair) {
      int previous = -1;
      for (int64_t k = target_offsets_[pair]; k < target_offsets_[pair + 1]; ++k) {
        if (links_[k] == kNoLink) continue;
        ++counts[longest_ + 1 + links_[k] - previous];
        previous = links_[k];
      }
      ++counts[longest_ + 1 + source_offsets_[pair + 1] - source_offsets_[pair] - previous];
    }
    const double total = std::accumulate(counts.begin(), counts.end(), 0.);
    for (size_t k = 0; k < counts.size(); ++k) jumps_[k] = counts[k] / total;
  }

  void estimate_fertilities() {
    for (Word& word : words_) word.one_more.fill(kFertilityPrior);
    for (size_t k = 0; k < sources_.size(); ++k) ++words_[sources_[k]].one_more[fertility(k)];
    for (Word& word : words_) {
      auto& odds = word.one_more;
      for (int level = 0; level + 1 < kFertilityLevels; ++level) {
        odds[level] = odds[level + 1] / odds[level];
      }
      odds.back() = 1e-10f;
    }
  }

  const Span<const WordId> sources_;
  const Span<const int64_t> source_offsets_, target_offsets_;
  std::vector<uint32_t> starts_;  // of each target word's tokens
  const float prior_total_;
  std::vector<Token> tokens_;
  std::vector<Word> words_;
  Word unlinked_;
  std::vector<Link> links_;
  std::vector<int16_t> fertilities_;
  std::vector<float> jumps_, sums_;
  int longest_ = 0;
  Key random_ = 0;
};

}  // namespace

void Sentences::check() const {
  if (offsets.empty()) throw std::invalid_argument("'offsets' is empty");
  check_offsets("offsets", offsets, size(), words.size());
  check_range<WordId>("words", words, 0, INT32_MAX);
  if (words.size() > UINT32_MAX) throw std::length_error("there are too many words to align");
}

// A small corpus needs more sweeps, and several chains, since a rare word's link seldom moves.
Array<int32_t> align_words(const Sentences& sources, const Sentences& targets, uint64_t seed,
                           const Progress& progress) {
  check_length("the target's offsets", targets.offsets.size(), sources.offsets.size());
  const size_t words = targets.words.size();
  const int sweeps = std::clamp<int>(22000 / std::sqrt(words + 1.), 8, 40);
  const int chains = std::clamp<int>(9'000'000 / (words + 1), 2, 5);
  const int early_sweeps = std::max(2, sweeps / 4), votes = 3;

  Sampler sampler(sources, targets);
  std::vector<Link> ballots(chains * votes * words);
  size_t done = 0;
  const auto report = [&] { progress(done++, chains * (2 * early_sweeps + sweeps)); };
  for (int chain = 0; chain < chains; ++chain) {
    sampler.restart(key_of(seed, chain));
    for (int k = 0; k < early_sweeps; ++k) report(), sampler.sweep<kWords>();
    for (int k = 0; k < early_sweeps; ++k) report(), sampler.sweep<kJumps>();
    for (int left = sweeps; left--;) {
      report();
      sampler.sweep<kFertility>(left < votes ? ballots.data() + (chain * votes + left) * words
                                             : nullptr);
    }
  }

  std::vector<int32_t> links(words);
  std::vector<Link> cast(chains * votes);
  for (size_t word = 0; word < words; ++word) {
    for (size_t k = 0; k < cast.size(); ++k) cast[k] = ballots[k * words + word];
    links[word] = *std::max_element(cast.begin(), cast.end(), [&](Link a, Link b) {
      return std::count(cast.begin(), cast.end(), a) < std::count(cast.begin(), cast.end(), b);
    });
  }
  return links;
}

}  // namespace detg

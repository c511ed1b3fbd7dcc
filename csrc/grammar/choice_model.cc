#include "grammar/choice_model.h"

#include <array>
#include <tuple>

#include "base/key_map.h"
#include "grammar/log_linear.h"

namespace detg {
namespace {

constexpr int kEpochs = 3, kMaxChoices = 10, kMinCount = 2;
constexpr WordId kMaxWords = 1 << 15;  // of each language that have their own choices or vector
constexpr size_t kDimensions = ChoiceModel::kDimensions;
constexpr size_t kSourceTemplates = 7, kTargetTemplates = 5;

using Vector = std::array<float, kDimensions>;

// A ChoiceModel during training.
struct Draft {
  std::vector<int32_t> offsets;
  std::vector<WordId> targets;
  std::vector<float> counts;
  std::vector<LearntWeight> weights, source_vectors, target_vectors;
};

struct Choice {
  WordId target;
  std::array<uint32_t, kSourceTemplates + kTargetTemplates> slots;
  float count;
  float gain;  // as in ChoiceGain
  float probability;
};

// Where a word's vector starts. The id of an unknown word is negative, and so gets the last one.
template <typename Vectors>
size_t vector_of(const Vectors& vectors, WordId word) {
  return std::min<size_t>(word, vectors.size() / kDimensions - 1) * kDimensions;
}

// Applies a ChoiceModel or a Draft to one sentence. Stored models depend on every detail here.
template <typename Model>
class Chooser {
 public:
  Chooser(Model& model, const Tree& tree)
      : model_(model), tree_(tree), bag_(tree.words.begin(), tree.words.end()) {
    std::sort(bag_.begin(), bag_.end());
    bag_.erase(std::unique(bag_.begin(), bag_.end()), bag_.end());
    scale_ = 1.5f / std::sqrt(static_cast<float>(bag_.size()));
    for (const WordId word : bag_) {
      const size_t start = vector_of(model.source_vectors, word);
      for (size_t k = 0; k < kDimensions; ++k) {
        sentence_[k] += scale_ * model.source_vectors[start + k];
      }
    }
  }

  // The result is valid until the next call.
  const std::vector<Choice>& choices(int position) {
    list_choices(position);
    float total_count = 0, best = -INFINITY, total = 0;
    for (Choice& choice : choices_) {
      choice.gain = score(choice);
      best = std::max(best, choice.gain);
    }
    for (Choice& choice : choices_) {
      choice.probability = choice.count * std::exp(choice.gain - best);
      total += choice.probability;
      total_count += choice.count;
    }
    for (Choice& choice : choices_) {
      choice.probability /= total;
      choice.gain -= best + std::log(total / total_count);
    }
    return choices_;
  }

  // Learns from each link to a usual translation.
  void learn(const AlignedPair& pair) {
    Vector gradient{};  // of the sentence's vector
    for (int place = 0; place < length(pair.target); ++place) {
      const auto is_right = [&](const Choice& each) { return each.target == pair.target[place]; };
      for (const int position : pair.links_of(place)) {
        const std::vector<Choice>& all = choices(position);
        if (std::none_of(all.begin(), all.end(), is_right)) continue;
        for (const Choice& each : all) learn(each, is_right(each) - each.probability, gradient);
      }
    }
    for (const WordId word : bag_) {
      LearntWeight* vector = &model_.source_vectors[vector_of(model_.source_vectors, word)];
      for (size_t k = 0; k < kDimensions; ++k) vector[k].learn(scale_ * gradient[k]);
    }
  }

 private:
  void list_choices(int at) {
    choices_.clear();
    const WordId source = tree_.words[at];
    if (source < 0 || static_cast<size_t>(source) + 1 >= model_.offsets.size()) return;
    const auto word = [&](int position) { return id_at(tree_.words, position); };
    const auto tag = [&](int position) { return id_at(tree_.tags, position); };
    const Key role = key_of(tree_.relations[at], tag(at));
    const std::array<Key, kSourceTemplates> by_source{key_of(0, source),
                                                      key_of(1, source, word(at - 1)),
                                                      key_of(2, source, word(at + 1)),
                                                      key_of(3, source, word(at - 2)),
                                                      key_of(4, source, word(at + 2)),
                                                      key_of(5, source, word(tree_.heads[at])),
                                                      key_of(6, source, role)};
    // These are shared by all source words that have the same translation.
    const std::array<Key, kTargetTemplates> by_target{
        key_of(7, word(at - 1)), key_of(8, word(at + 1)), key_of(9, tag(at - 1)),
        key_of(10, tag(at + 1)), key_of(11, role)};

    const size_t size = model_.weights.size();
    for (int index = model_.offsets[source]; index < model_.offsets[source + 1]; ++index) {
      const size_t rank = choices_.size();
      Choice& choice = choices_.emplace_back();
      choice.target = model_.targets.at(index);
      choice.count = model_.counts.at(index);
      auto slot = choice.slots.begin();
      // A word's choices lie side by side, which spares cache misses.
      for (const Key key : by_source) *slot++ = std::min(first_slot(key, size) + rank, size - 1);
      for (const Key key : by_target) *slot++ = first_slot(extend(key, choice.target), size);
    }
  }

  float score(const Choice& choice) const {
    float sum = 0;
    for (const uint32_t slot : choice.slots) sum += model_.weights[slot];
    const size_t start = vector_of(model_.target_vectors, choice.target);
    for (size_t k = 0; k < kDimensions; ++k) sum += sentence_[k] * model_.target_vectors[start + k];
    return sum;
  }

  void learn(const Choice& choice, float error, Vector& gradient) {
    for (const uint32_t slot : choice.slots) model_.weights[slot].learn(error);
    LearntWeight* vector = &model_.target_vectors[vector_of(model_.target_vectors, choice.target)];
    for (size_t k = 0; k < kDimensions; ++k) {
      gradient[k] += error * vector[k];
      vector[k].learn(error * sentence_[k]);
    }
  }

  Model& model_;
  const Tree& tree_;
  std::vector<WordId> bag_;  // the sentence's distinct words
  float scale_;
  Vector sentence_{};
  std::vector<Choice> choices_;
};

// Gives each source word the target words that it is most often linked to, if there are several.
void count_choices(const Corpus& corpus, Draft& model) {
  struct Counted {
    WordId source, target;
    int count;
  };
  KeyMap<Counted> counted;
  for_each_linked_pair(corpus, [&](const AlignedPair& pair) {
    for (int place = 0; place < length(pair.target); ++place) {
      for (const int position : pair.links_of(place)) {
        const WordId source = pair.tree.words[position], target = pair.target[place];
        if (source < 0 || source >= kMaxWords) continue;
        Counted& link = counted[key_of(source, target)];
        link = {source, target, link.count + 1};
      }
    }
  });
  std::vector<std::vector<Counted>> rows;
  for (const auto& [key, link] : std::move(counted).release()) {
    if (link.count < kMinCount) continue;
    if (link.source >= length(rows)) rows.resize(link.source + 1);
    rows[link.source].push_back(link);
  }
  model.offsets = {0};
  for (std::vector<Counted>& row : rows) {
    std::sort(row.begin(), row.end(), [](const Counted& a, const Counted& b) {
      return std::tie(b.count, a.target) < std::tie(a.count, b.target);
    });
    row.resize(row.size() > 1 ? std::min(length(row), kMaxChoices) : 0);
    for (const Counted& link : row) {
      model.targets.push_back(link.target);
      model.counts.push_back(link.count);
    }
    model.offsets.push_back(model.targets.size());
  }
}

// Zeros for each of these words up to the limit, and for one more.
std::vector<LearntWeight> zero_vectors(Span<const WordId> words) {
  WordId last = 0;
  for (const WordId word : words) last = std::max(last, std::min(word, kMaxWords - 1));
  return std::vector<LearntWeight>((last + 2) * kDimensions);
}

}  // namespace

ChoiceModel train_choice_model(const Corpus& corpus, const Progress& progress) {
  Draft model;
  count_choices(corpus, model);
  model.weights.resize(hashed_weight_count(corpus));
  model.source_vectors = zero_vectors(corpus.words);
  model.target_vectors = zero_vectors(model.targets);
  // If the vectors of both sides started at zero, neither would ever get a gradient.
  for (size_t k = 0; k < model.target_vectors.size(); ++k) {
    model.target_vectors[k] = LearntWeight(key_of(k) & 1 ? 0.05f : -0.05f);
  }
  for_each_shuffled_pair(corpus, kEpochs, progress,
                         [&](const AlignedPair& pair) { Chooser(model, pair.tree).learn(pair); });
  return {std::move(model.offsets),
          std::move(model.targets),
          std::move(model.counts),
          StoredWeights::of(model.weights),
          StoredWeights::of(model.source_vectors),
          StoredWeights::of(model.target_vectors)};
}

std::vector<std::vector<ChoiceGain>> choice_gains(const ChoiceModel& model, const Tree& tree) {
  Chooser chooser(model, tree);
  std::vector<std::vector<ChoiceGain>> gains(tree.size());
  for (int position = 0; position < tree.size(); ++position) {
    const std::vector<Choice>& choices = chooser.choices(position);
    gains[position].reserve(choices.size());
    for (const Choice& choice : choices) gains[position].push_back({choice.target, choice.gain});
  }
  return gains;
}

}  // namespace detg

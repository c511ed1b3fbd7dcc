// One sentence to translate.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "corpus/tree.h"
#include "search/corrections.h"
#include "search/negations.h"
#include "search/rule.h"

namespace detg {

// This is above the limit for users' input, because a glossary term can split a word in two.
constexpr int kMaxSentenceWords = 4000;

class Feature;

// What was computed of one sentence for one feature before search, such as an encoder's output.
// Each feature that needs one derives its own type.
struct Annotation {
  virtual ~Annotation() = default;
};

// What a rule needs to write a target word outside the fixed translation of a required word.
enum Reservation : uint8_t {
  kUnreserved,
  kNeedsLink,        // to a numeric word that is not required, as "dozen" gives 12
  kNeedsConstraint,  // it may not
};

struct SentenceColumns {
  TreeColumns tree;
  // The target words that each word is written as if no rule translates it, end to end. Their ids
  // may lie past the end of the vocabulary.
  Array<WordId> copies;
  Array<int64_t> copy_offsets;
  Array<bool> required;  // whether the copy must be in the translation, as a number or a term must
  Array<bool> punctuation, content;  // whether the word is a punctuation mark, or a content word
  // By position, what a rule may write instead of a required copy, such as "twenty" for 20.
  std::map<int, std::vector<std::vector<WordId>>> alternatives;
  Array<bool> numeric;      // whether the word may stand for a number
  Array<uint8_t> reserved;  // a Reservation for each target word
  // For each gap between words, and both ends: where the content of the innermost pair of brackets
  // or quotation marks around it starts, or else 0. The marks must be required.
  Array<int32_t> zones;
  Negations negations;
  Corrections corrections;
};

class Sentence {
 public:
  // Throws if the columns do not fit together.
  explicit Sentence(SentenceColumns columns);

  // This must not be called while the sentence is being searched.
  void attach(std::shared_ptr<const Feature> feature,
              std::shared_ptr<const Annotation> annotation) {
    const Feature* key = feature.get();
    annotations_[key] = {std::move(feature), std::move(annotation)};
  }

  template <typename Type>
  const Type& annotation(const Feature& feature) const {
    const auto found = annotations_.find(&feature);
    const Annotation* any = found == annotations_.end() ? nullptr : found->second.annotation.get();
    if (const auto* typed = dynamic_cast<const Type*>(any)) return *typed;
    throw std::invalid_argument("the sentence lacks the annotation that a feature needs");
  }

  Span<const WordId> copy(int position) const {
    return columns.copies.slice(columns.copy_offsets[position], columns.copy_offsets[position + 1]);
  }
  bool is_required(int position) const { return columns.required[position]; }

  // Whether a word opens or closes a zone.
  bool is_zone_mark(int position) const { return !is_balanced(position, position + 1); }
  // Whether a span has both marks of a zone wherever it has one.
  bool is_balanced(int first, int end) const { return columns.zones[first] == columns.zones[end]; }

  // Where a rule writes a word's copy, or -1.
  int find_copy(const Rule& rule, int position) const {
    return find(rule, position, copy(position));
  }

  // Whether the rule writes all the required words that it translates, invents no reserved one,
  // keeps zones and negations, and is not banned.
  bool permits(const Rule& rule) const;

  const SentenceColumns columns;
  const Tree tree;

 private:
  struct Attached {
    std::shared_ptr<const Feature> feature;  // held so that no other feature gets its address
    std::shared_ptr<const Annotation> annotation;
  };

  // Target words that also translate another required word do not count.
  int find(const Rule& rule, int position, Span<const WordId> words) const;
  // The longest of a required word's fixed translations that the rule writes, or nothing.
  Span<const Symbol> find_constraint(const Rule& rule, int position) const;
  bool breaks_zone(const Rule& rule, int position) const;
  bool is_invented(const Rule& rule, const Symbol& symbol) const;

  std::map<const Feature*, Attached> annotations_;
};

}  // namespace detg

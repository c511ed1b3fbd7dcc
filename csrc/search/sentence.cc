#include "search/sentence.h"

#include "base/checks.h"

namespace detg {
namespace {

SentenceColumns checked(SentenceColumns columns) {
  const size_t size = columns.tree.words.size();
  if (size > kMaxSentenceWords) throw std::invalid_argument("the sentence is too long");
  columns.tree.check();
  check_offsets("copy_offsets", columns.copy_offsets, size, columns.copies.size());
  check_range<WordId>("copies", columns.copies, 0, INT32_MAX);
  check_length("required", columns.required.size(), size);
  check_length("punctuation", columns.punctuation.size(), size);
  check_length("content", columns.content.size(), size);
  return columns;
}

}  // namespace

Sentence::Sentence(SentenceColumns given)
    : columns(checked(std::move(given))), tree(columns.tree, 0, columns.tree.words.size()) {}

}  // namespace detg

#include "lm/arpa.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace detg {
namespace {

constexpr float kMissingUnknown = -100;  // as in KenLM, for a model without <unk>

void append_number(std::string& text, float value) {
  char digits[32];
  text.append(digits, std::snprintf(digits, sizeof digits, "%.9g", value));
}

float parse_number(std::string_view field) {
  const std::string text(field);
  char* end = nullptr;
  const float value = std::strtof(text.c_str(), &end);
  if (end != text.c_str() + text.size() || std::isnan(value) || value == INFINITY) {
    throw std::invalid_argument("'" + text + "' is not a number");
  }
  return std::max(value, kMissingUnknown);  // -inf would turn scores into NaN
}

void split(std::string_view line, std::vector<std::string_view>& fields) {
  constexpr char kSpace[] = " \t\r\n";
  fields.clear();
  for (size_t start = line.find_first_not_of(kSpace); start != line.npos;) {
    const size_t end = line.find_first_of(kSpace, start);
    fields.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(kSpace, end);
  }
}

std::string section_title(size_t order) { return "\\" + std::to_string(order) + "-grams:"; }

}  // namespace

void write_arpa(const NgramList& model, const std::function<void(const std::string&)>& write) {
  std::string text = "\\data\\\n";
  for (size_t n = 1; n <= model.orders.size(); ++n) {
    text += "ngram " + std::to_string(n) + "=" + std::to_string(model.orders[n - 1].size()) + "\n";
  }
  for (size_t n = 1; n <= model.orders.size(); ++n) {
    text += "\n" + section_title(n) + "\n";
    const Ngrams& ngrams = model.orders[n - 1];
    for (size_t index = 0; index < ngrams.size(); ++index) {
      append_number(text, ngrams.probabilities[index]);
      for (size_t k = 0; k < n; ++k) {
        (text += k ? ' ' : '\t') += model.vocabulary[ngrams.words[index * n + k]];
      }
      if (n < model.orders.size()) append_number(text += '\t', ngrams.backoffs[index]);
      text += '\n';
      if (text.size() > (1 << 20)) write(std::exchange(text, {}));
    }
  }
  write(text + "\n\\end\\\n");
}

ArpaReader::ArpaReader() {
  model_.vocabulary = {"<unk>", "<s>", "</s>"};
  for (WordId id = 0; id < length(model_.vocabulary); ++id) ids_[model_.vocabulary[id]] = id;
  ids_["<UNK>"] = kUnknownWord;
}

void ArpaReader::read_line(std::string_view line) {
  split(line, fields_);
  if (fields_.empty()) return;
  if (part_ == kPreamble) {
    if (fields_[0] == "\\data\\") part_ = kCounts;
  } else if (part_ == kEnd) {
    throw std::invalid_argument("text after \\end\\");
  } else if (fields_[0][0] == '\\') {
    start_section(fields_[0]);
  } else if (part_ == kCounts) {
    read_count(line);
  } else {
    read_ngram();
  }
}

void ArpaReader::read_count(std::string_view line) {
  size_t order = 0, count = 0;
  const size_t expected = announced_.size() + 1;
  if (std::sscanf(std::string(line).c_str(), " ngram %zu = %zu", &order, &count) != 2 ||
      order != expected) {
    throw std::invalid_argument("expected 'ngram " + std::to_string(expected) + "=COUNT'");
  }
  if (order > kMaxOrder) {
    throw std::invalid_argument("the highest order supported is " + std::to_string(kMaxOrder));
  }
  announced_.push_back(count);
}

void ArpaReader::start_section(std::string_view line) {
  const size_t done = model_.orders.size();
  if (announced_.empty()) throw std::invalid_argument("expected 'ngram 1=COUNT'");
  if (done && model_.orders.back().size() != announced_[done - 1]) {
    throw std::invalid_argument("the header announces " + std::to_string(announced_[done - 1]) +
                                " " + std::to_string(done) + "-grams, but there are " +
                                std::to_string(model_.orders.back().size()));
  }
  part_ = done == announced_.size() ? kEnd : kNgrams;
  const std::string expected = part_ == kEnd ? "\\end\\" : section_title(done + 1);
  if (line != expected) throw std::invalid_argument("expected " + expected);
  if (part_ == kNgrams) model_.orders.emplace_back();
}

void ArpaReader::read_ngram() {
  const size_t order = model_.orders.size();
  if (fields_.size() != order + 1 && fields_.size() != order + 2) {
    throw std::invalid_argument("expected a probability, " + std::to_string(order) +
                                " word(s) and perhaps a back-off weight");
  }
  Ngrams& ngrams = model_.orders.back();
  for (size_t k = 1; k <= order; ++k) {
    const std::string word(fields_[k]);
    const auto [known, is_new] = ids_.try_emplace(word, length(model_.vocabulary));
    if (is_new && order > 1) throw std::invalid_argument("'" + word + "' is not among the 1-grams");
    if (is_new) model_.vocabulary.push_back(word);
    ngrams.words.push_back(known->second);
  }
  ngrams.probabilities.push_back(parse_number(fields_[0]));
  ngrams.backoffs.push_back(fields_.size() > order + 1 ? parse_number(fields_.back()) : 0);
}

NgramList ArpaReader::finish() {
  if (part_ == kPreamble) throw std::invalid_argument("no \\data\\ line: this is not an ARPA file");
  if (part_ != kEnd) throw std::invalid_argument("the file stops before \\end\\");
  Ngrams& unigrams = model_.orders[0];
  for (const WordId word : {kUnknownWord, kSentenceStart, kSentenceEnd}) {
    if (std::count(unigrams.words.begin(), unigrams.words.end(), word)) continue;
    if (word != kUnknownWord) {
      throw std::invalid_argument(model_.vocabulary[word] + " is not among the 1-grams");
    }
    unigrams.words.push_back(word);
    unigrams.probabilities.push_back(kMissingUnknown);
    unigrams.backoffs.push_back(0);
  }
  return std::move(model_);
}

}  // namespace detg

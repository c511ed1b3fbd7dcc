// ARPA text, in and out. The caller handles the file.
#pragma once

#include <functional>
#include <string_view>
#include <unordered_map>

#include "lm/ngram_list.h"

namespace detg {

void write_arpa(const NgramList& model, const std::function<void(const std::string&)>& write);

// Takes the lines of a file in order. Throws std::invalid_argument with the cause at a bad one.
class ArpaReader {
 public:
  ArpaReader();
  void read_line(std::string_view line);
  NgramList finish();

 private:
  void read_count(std::string_view line);
  void start_section(std::string_view line);
  void read_ngram();

  enum { kPreamble, kCounts, kNgrams, kEnd } part_ = kPreamble;
  NgramList model_;
  std::vector<size_t> announced_;
  std::unordered_map<std::string, WordId> ids_;
  std::vector<std::string_view> fields_;
};

}  // namespace detg

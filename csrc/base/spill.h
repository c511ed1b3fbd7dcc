// Containers that move their contents to files when they outgrow their share of a memory budget.
#pragma once

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/large_vector.h"

namespace detg {

struct Scratch {
  std::string folder;  // empty at first; the caller removes it afterwards
  size_t budget;       // in bytes
};

// Items in a file, followed by more in memory.
template <typename T>
class Spool {
 public:
  explicit Spool(std::string path = {}) : path_(std::move(path)) {}

  size_t size() const { return written_ + recent_.size(); }
  size_t bytes_in_memory() const { return recent_.size() * sizeof(T); }
  void push_back(const T& item) { recent_.push_back(item); }

  void spill() {
    transfer(
        "ab", [&](FILE* file) { return fwrite(recent_.data(), sizeof(T), recent_.size(), file); },
        recent_.size());
    written_ += recent_.size();
    recent_.clear();
  }

  std::vector<T> take_recent() { return std::move(recent_); }

  std::vector<T> take_all() {
    if (!written_) return take_recent();
    const std::vector<T> recent = take_recent();
    std::vector<T> items = large_room<T>(written_ + recent.size());
    items.resize(written_);
    transfer(
        "rb", [&](FILE* file) { return fread(items.data(), sizeof(T), written_, file); }, written_);
    items.insert(items.end(), recent.begin(), recent.end());
    std::filesystem::remove(path_);
    written_ = 0;
    return items;
  }

 private:
  template <typename Copy>
  void transfer(const char* mode, Copy copy, size_t count) const {
    if (!count) return;
    FILE* file = fopen(path_.c_str(), mode);
    const bool is_whole = file && copy(file) == count;
    if ((file && fclose(file)) || !is_whole) {
      throw std::filesystem::filesystem_error("", path_, {errno, std::generic_category()});
    }
  }

  std::string path_;
  std::vector<T> recent_;
  size_t written_ = 0;
};

// An array of a table that is being built. Its beginning may spill to the file `name` in the
// scratch folder. That must be the array's name in the stored table, since ArrayFormat.save joins
// the two.
template <typename T>
class Column {
 public:
  Column(const Scratch& scratch, const std::string& name)
      : items_(scratch.folder + "/" + name), limit_(scratch.budget / 128) {}

  size_t size() const { return items_.size(); }

  void push_back(const T& item) {
    if (size() >= UINT32_MAX) throw std::length_error("the rule table would be too large");
    if (items_.bytes_in_memory() > limit_) items_.spill();
    items_.push_back(item);
  }

  // The items that are not in the file.
  std::vector<T> take_rest() { return items_.take_recent(); }

 private:
  Spool<T> items_;
  size_t limit_;
};

constexpr int kBuckets = 256;

// Records sorted into buckets, each of which is small enough to be read back whole.
template <typename T>
class Buckets {
 public:
  // At most `limit` records stay in memory.
  Buckets(const Scratch& scratch, const std::string& name, size_t limit) : limit_(limit) {
    for (int k = 0; k < kBuckets; ++k) {
      buckets_[k] = Spool<T>(scratch.folder + "/" + name + std::to_string(k));
    }
  }

  void add(uint8_t bucket, const T& record) {
    if (++in_memory_ > limit_) {
      for (Spool<T>& each : buckets_) each.spill();
      in_memory_ = 0;
    }
    buckets_[bucket].push_back(record);
  }

  // Empties a bucket. Its records come in the order in which they were added.
  std::vector<T> take(int bucket) { return buckets_[bucket].take_all(); }

 private:
  std::array<Spool<T>, kBuckets> buckets_;
  size_t limit_, in_memory_ = 0;
};

}  // namespace detg

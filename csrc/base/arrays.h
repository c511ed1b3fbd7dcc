// Named arrays: the one form in which corpora, tables, models and sentences enter and leave the
// core. Python does all file handling, so an array may be a memory map. Copies share their data.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/checked_span.h"

namespace detg {

class Arrays {
 public:
  struct Array {
    const void* data;
    size_t bytes;
    std::string type;  // as NumPy spells it; records are plain bytes
    std::shared_ptr<const void> owner;
    const Blocks* blocks = nullptr;  // of its file, if it is not verified yet; `owner` keeps them
  };

  template <typename T>
  Span<const T> get(const std::string& name) const {
    const CheckedSpan<T> whole = get_lazily<T>(name);
    return whole.slice(0, whole.size());
  }

  // For a large table, of which a sentence reads little. The view needs these arrays to live.
  template <typename T>
  CheckedSpan<T> get_lazily(const std::string& name) const {
    const auto found = arrays_.find(name);
    if (found == arrays_.end()) throw std::invalid_argument("missing array '" + name + "'");
    const Array& array = found->second;
    if (array.type != type_of<T>() || array.bytes % sizeof(T) != 0) {
      throw std::invalid_argument("array '" + name + "' has the wrong type");
    }
    return {{static_cast<const T*>(array.data), array.bytes / sizeof(T)}, array.blocks};
  }

  bool has(const std::string& name) const { return arrays_.count(name); }
  int32_t number(const std::string& name) const { return get<int32_t>(name).at(0); }
  std::string text(const std::string& name) const {
    const auto bytes = get<uint8_t>(name);
    return {bytes.begin(), bytes.end()};
  }

  template <typename T>
  void put(const std::string& name, std::vector<T> items) {
    auto owner = std::make_shared<const std::vector<T>>(std::move(items));
    arrays_[name] = {owner->data(), owner->size() * sizeof(T), type_of<T>(), owner};
  }

  void put(const std::string& name, Array array) { arrays_[name] = std::move(array); }
  const std::map<std::string, Array>& all() const { return arrays_; }

 private:
  template <typename T>
  static std::string type_of() {
    static_assert(std::is_trivially_copyable_v<T>);
    if (!std::is_arithmetic_v<T>) return "u1";
    const char* kind = std::is_floating_point_v<T> ? "f" : std::is_signed_v<T> ? "i" : "u";
    return kind + std::to_string(sizeof(T));
  }

  std::map<std::string, Array> arrays_;
};

}  // namespace detg

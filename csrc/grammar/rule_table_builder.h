// Collects the rules of a table within a memory budget.
#pragma once

#include "base/spill.h"
#include "grammar/rule_table.h"

namespace detg {

template <typename Entry>
class RuleTableBuilder {
 public:
  RuleTableBuilder(const Scratch& scratch, const std::string& name)
      : keys_(scratch, name + ".keys"),
        offsets_(scratch, name + ".offsets"),
        entries_(scratch, name + ".entries"),
        origins_(scratch, name + ".origins") {}

  // Keys must not decrease. Returns the entry's index.
  uint32_t add(Key key, const Entry& entry, int32_t origin) {
    if (std::exchange(last_key_, key) != key) {
      keys_.push_back(key);
      offsets_.push_back(entries_.size());
    }
    entries_.push_back(entry);
    origins_.push_back(origin);
    return entries_.size() - 1;
  }

  RuleTable<Entry> finish() && {
    offsets_.push_back(entries_.size());
    return {keys_.take_rest(), offsets_.take_rest(), entries_.take_rest(), origins_.take_rest()};
  }

 private:
  Key last_key_ = 0;
  Column<Key> keys_;
  Column<uint32_t> offsets_;
  Column<Entry> entries_;
  Column<int32_t> origins_;
};

}  // namespace detg

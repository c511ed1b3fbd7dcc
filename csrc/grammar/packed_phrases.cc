#include "grammar/packed_phrases.h"

#include <cmath>

namespace detg {
namespace {

constexpr float kLexicalSteps = 32;
constexpr size_t kMaxNumberBytes = 10;

uint8_t pack_weight(float weight) {
  return std::min<long>(UINT8_MAX, std::lround(kLexicalSteps * std::sqrt(std::max(0.f, -weight))));
}

float unpack_weight(uint8_t code) { return -code * code / (kLexicalSteps * kLexicalSteps); }

template <typename Bytes>
void write_number(uint64_t number, Bytes& bytes) {
  for (; number > 0x7f; number >>= 7) bytes.push_back(0x80 | (number & 0x7f));
  bytes.push_back(number);
}

class RecordReader {
 public:
  RecordReader(const LazyArray<uint8_t>& records, size_t offset)
      : bytes_(records.slice(offset, std::min(records.size(), offset + kMaxNumberBytes))) {
    const uint32_t size = number();
    offset += std::exchange(done_, 0);
    bytes_ = records.slice(offset, offset + size);
  }

  uint8_t byte() { return bytes_.at(done_++); }

  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t part = byte();
      value |= uint64_t{part & 0x7fu} << shift;
      if (part <= 0x7f) break;
    }
    return value;
  }

 private:
  Span<const uint8_t> bytes_;
  size_t done_ = 0;
};

}  // namespace

void PackedPhrases::read(Key source, size_t limit, std::vector<StoredPhrase>& phrases,
                         Arena& arena) const {
  const RecordSlot* slot = index.find(source);
  if (!slot) return;
  RecordReader record(records, slot->offset);
  const float source_count = record.number();
  const uint64_t rules = record.number(), frequent = record.number();
  Origin origin;
  for (uint32_t rank = 0; rank < std::min<uint64_t>(rules, limit); ++rank) {
    const float count = rank < frequent ? record.number() : 1;
    const float target_count = record.number();
    const size_t pattern = static_cast<uint32_t>(record.number());
    const Span<const uint8_t> links =
        pattern_links.slice(pattern_offsets.at(pattern), pattern_offsets.at(pattern + 1));
    const Span<TargetWord> target = arena.make<TargetWord>(links.size());
    for (size_t k = 0; k < links.size(); ++k) {
      target[k] = {static_cast<uint32_t>(record.number() % TargetWord::kSlot), links[k]};
    }
    const Probabilities probabilities{std::log(count / source_count),
                                      std::log(count / target_count), unpack_weight(record.byte()),
                                      unpack_weight(record.byte())};
    if (const uint64_t pair = record.number()) origin = Origin::of(static_cast<int32_t>(pair - 2));
    phrases.push_back({rank, probabilities, count, origin, target});
  }
}

void PhrasePacker::add(Key source, uint64_t source_count, Phrase phrase) {
  if (source != source_) write_record();
  source_ = source;
  source_count_ = source_count;
  phrases_.push_back(std::move(phrase));
}

PackedPhrases PhrasePacker::finish() && {
  write_record();
  return {PerfectHash<RecordSlot>::build(slots_), records_.take_rest(), std::move(pattern_links_),
          std::move(pattern_offsets_)};
}

void PhrasePacker::write_record() {
  if (phrases_.empty()) return;
  // Most rules are seen once, so the limits mostly cut among equal counts.
  std::stable_sort(phrases_.begin(), phrases_.end(), [](const Phrase& a, const Phrase& b) {
    return std::pair(a.count, a.lexical_forward + a.lexical_backward) >
           std::pair(b.count, b.lexical_forward + b.lexical_backward);
  });
  phrases_.resize(std::min(phrases_.size(), rule_limit_));

  std::vector<uint8_t> bytes;
  const auto is_frequent = [](const Phrase& phrase) { return phrase.count > 1; };
  write_number(source_count_, bytes);
  write_number(phrases_.size(), bytes);
  write_number(std::count_if(phrases_.begin(), phrases_.end(), is_frequent), bytes);
  int32_t origin = -1;
  for (const Phrase& phrase : phrases_) {
    if (is_frequent(phrase)) write_number(phrase.count, bytes);
    write_number(phrase.target_count, bytes);
    write_number(pattern_of(phrase.target), bytes);
    for (const TargetWord word : phrase.target) write_number(word.word, bytes);
    bytes.push_back(pack_weight(phrase.lexical_forward));
    bytes.push_back(pack_weight(phrase.lexical_backward));
    write_number(std::exchange(origin, phrase.origin) == phrase.origin ? 0 : 2 + phrase.origin,
                 bytes);
  }
  slots_.emplace_back(source_, RecordSlot{0, static_cast<uint32_t>(records_.size())});
  write_number(bytes.size(), records_);
  for (const uint8_t byte : bytes) records_.push_back(byte);
  phrases_.clear();
}

// The commonest patterns come up early, and so get short numbers.
uint32_t PhrasePacker::pattern_of(const std::vector<TargetWord>& target) {
  Key key = kEmptySequence;
  for (const TargetWord word : target) key = extend(key, word.links);
  if (const uint32_t* known = patterns_.find(key)) return *known;
  for (const TargetWord word : target) pattern_links_.push_back(word.links);
  pattern_offsets_.push_back(pattern_links_.size());
  return patterns_[key] = pattern_offsets_.size() - 2;
}

}  // namespace detg

// W&B's run files. They are logs in LevelDB's manner: blocks of 32 KiB hold checksummed chunks, and
// one or more chunks make a Record message.

#include <zlib.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "metrics/logs/little_endian.h"
#include "metrics/logs/parsers.h"
#include "metrics/logs/record_parser.h"
#include "metrics/logs/rows.h"

namespace muster::logs {
namespace {

constexpr size_t kBlock = 32 << 10;
constexpr size_t kFileHeader = 7;
constexpr size_t kChunkHeader = 7;
constexpr size_t kLargestRecord = 8 << 20;
constexpr size_t kMostWandbNames = 100'000;
constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;

enum ChunkType : uint8_t { kWholeChunk = 1, kFirstChunk, kMiddleChunk, kLastChunk };

// Adds a HistoryItem or a SummaryItem, which have the same fields.
void add_item(protozero::pbf_reader item, Row& row) {
  std::string name;
  std::string json;
  while (item.next()) {
    if (item.wire_type() == kBytes && (item.tag() == 1 || item.tag() == 2)) {
      name += (name.empty() ? "" : ".") + item.get_string();
    } else if (item.wire_type() == kBytes && item.tag() == 16) {
      json = item.get_string();
    } else {
      item.skip();
    }
  }
  if (const auto value = parse_json(json)) flatten(name, *value, row);
}

// An image or a table is an object with a `_type`. Its width is no metric.
void drop_media(Row& row) {
  constexpr std::string_view kType = "._type";
  std::set<std::string, std::less<>> media;
  for (const Field& field : row) {
    if (field.name.ends_with(kType))
      media.insert(field.name.substr(0, field.name.size() - kType.size()));
  }
  std::erase_if(row, [&](const Field& field) {
    for (size_t dot = field.name.find('.'); dot != kNowhere; dot = field.name.find('.', dot + 1)) {
      if (media.contains(std::string_view(field.name).substr(0, dot))) return true;
    }
    return false;
  });
}

// Turns records into scalars.
class WandbRecords {
 public:
  void read(protozero::pbf_reader record, ScalarSink& sink) {
    enum : uint32_t { kHistory = 2, kSummary = 3, kDefinition = 12 };
    while (record.next()) {
      switch (record.wire_type() == kBytes ? record.tag() : 0) {
        case kHistory: read_history(record.get_message(), sink); break;
        case kSummary: read_summary(record.get_message()); break;
        case kDefinition: read_definition(record.get_message()); break;
        default: record.skip();
      }
    }
  }

  // The summary repeats the history, and even runs ahead of it. So only at the end is it known what
  // a program has put there alone.
  void add_summary(ScalarSink& sink) const {
    for (const auto& [name, point] : summary_) {
      if (!latest_.contains(name)) sink.add(name, {Axis::kCall, point.first}, point.second);
    }
  }

 private:
  static Row items_of(protozero::pbf_reader message) {
    Row row;
    while (message.next(1, kBytes)) add_item(message.get_message(), row);
    drop_media(row);
    return row;
  }

  static bool is_scalar(const Field& field) { return field.number && !field.name.starts_with('_'); }

  void read_history(protozero::pbf_reader history, ScalarSink& sink) {
    const Row row = items_of(history);
    if (history.next(2, kBytes)) {
      protozero::pbf_reader step = history.get_message();
      const bool has_number = step.next(1, protozero::pbf_wire_type::varint);
      step_ = has_number ? static_cast<double>(step.get_int64()) : 0;
    }
    for (const Field& field : row) {
      if (field.number && field.name == "_step") step_ = *field.number;
      if (field.number && latest_.size() < kMostWandbNames) latest_[field.name] = *field.number;
    }
    for (const Field& field : row) {
      if (is_scalar(field)) sink.add(field.name, place_of(field.name), field.number.value_or(0));
    }
  }

  void read_summary(protozero::pbf_reader summary) {
    for (const Field& field : items_of(summary)) {
      if (is_scalar(field) && summary_.size() < kMostWandbNames)
        summary_[field.name] = {step_, field.number.value_or(0)};
    }
  }

  // W&B's own step counts calls of log(). Lightning and Trainer name the true one by
  // define_metric().
  void read_definition(protozero::pbf_reader definition) {
    std::array<std::string, 5> fields;
    while (definition.next()) {
      const uint32_t number = definition.tag();
      if (definition.wire_type() == kBytes && number < fields.size()) {
        fields[number] = definition.get_string();
      } else {
        definition.skip();
      }
    }
    if (!fields[4].empty() && counters_.size() < kMostWandbNames)
      counters_[fields[1].empty() ? fields[2] : fields[1]] = fields[4];
  }

  Place place_of(const std::string& name) const {
    auto counter = counters_.find(name);
    for (size_t length = name.size() + 1;
         !counters_.empty() && counter == counters_.end() && length > 0;)
      counter = counters_.find(name.substr(0, --length) + "*");
    const auto count = counter == counters_.end() ? latest_.end() : latest_.find(counter->second);
    if (count == latest_.end()) return {Axis::kCall, step_};
    return {to_lower(count->first).ends_with("epoch") ? Axis::kEpoch : Axis::kStep, count->second};
  }

  double step_ = 0;
  std::map<std::string, std::pair<double, double>> summary_;  // Each a step and a value.
  std::map<std::string, double> latest_;                      // Of each name in the history.
  std::map<std::string, std::string> counters_;  // By a name, or by the start of one and "*".
};

class WandbParser : public RecordParser {
 public:
  void finish(LogEnd end, ScalarSink& sink) override {
    if (end == LogEnd::kWhole && (has_untaken_bytes() || record_)) note_cut_tail(sink);
    // What seems the start of a long chunk may be damage, with whole chunks after it.
    is_finished_ = true;
    overlook_damage();
    feed({}, sink);
    records_.add_summary(sink);
  }

 private:
  size_t take(std::string_view bytes, ScalarSink& sink) override {
    const size_t left_in_block = kBlock - offset() % kBlock;
    if (offset() < kFileHeader) return std::min<uint64_t>(kFileHeader - offset(), bytes.size());
    if (left_in_block < kChunkHeader) return std::min(left_in_block, bytes.size());
    if (bytes.size() < kChunkHeader) return 0;
    const size_t size = kChunkHeader + little_endian<uint16_t>(bytes.substr(4));
    const std::string_view typed = bytes.substr(kChunkHeader - 1, size - kChunkHeader + 1);
    const auto type = static_cast<uint8_t>(typed.front());
    const bool is_plausible = size <= left_in_block && type >= kWholeChunk && type <= kLastChunk;
    if (is_plausible && bytes.size() < size && !is_finished_) return 0;
    if (!is_plausible || bytes.size() < size ||
        ::crc32_z(0, reinterpret_cast<const Bytef*>(typed.data()), typed.size()) !=
            little_endian<uint32_t>(bytes)) {
      note_damage(sink);
      record_.reset();
      return 1;  // A chunk may start at any byte, and then its checksum tells.
    }
    note_whole_record();
    add_chunk(type, typed.substr(1), sink);
    return size;
  }

  void add_chunk(uint8_t type, std::string_view payload, ScalarSink& sink) {
    if (type == kWholeChunk || type == kFirstChunk) record_.emplace();
    if (!record_) return;  // Its start was lost.
    record_->append(payload);
    if (record_->size() > kLargestRecord) {
      sink.damaged(fmt::format("has a record of more than 8 MiB at byte {}", offset()));
      return record_.reset();
    }
    if (type != kWholeChunk && type != kLastChunk) return;
    try {
      records_.read(protozero::pbf_reader(*record_), sink);
    } catch (const protozero::exception&) {
      note_damage(sink);
    }
    record_.reset();
  }

  bool is_finished_ = false;
  std::optional<std::string> record_;
  WandbRecords records_;
};

}  // namespace

std::unique_ptr<LogParser> wandb_parser() { return std::make_unique<WandbParser>(); }

}  // namespace muster::logs

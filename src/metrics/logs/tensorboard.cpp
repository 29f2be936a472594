// TensorBoard's event files. A record is a length, a checksum of that, an Event message, and a
// checksum of the message.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <set>
#include <vector>

#include "metrics/logs/little_endian.h"
#include "metrics/logs/parsers.h"
#include "metrics/logs/record_parser.h"

namespace muster::logs {
namespace {

using protozero::pbf_reader;
using protozero::tag_and_type;
using Wire = protozero::pbf_wire_type;

constexpr size_t kRecordHeader = 12;
constexpr size_t kRecordFooter = 4;
constexpr size_t kLargestEvent = 8 << 20;  // A larger one holds a graph or a video.
constexpr uint64_t kLargestLength = uint64_t{1} << 40;
constexpr size_t kMostScalarTags = 100'000;

// CRC-32C, which zlib lacks, in TensorFlow's masked form.
uint32_t masked_crc(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      uint32_t crc = byte;
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0x82f63b78);
      table[byte] = crc;
    }
    return table;
  }();
  uint32_t crc = UINT32_MAX;
  for (const char byte : bytes)
    crc = kTable[(crc ^ static_cast<uint8_t>(byte)) & 0xff] ^ (crc >> 8);
  return std::rotr(~crc, 15) + 0xa282ead8;
}

// The double that prints as the float does: 0.1, and not 0.10000000149.
double widened(float number) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), number).ptr;
  double wide = number;
  std::from_chars(text.data(), end, wide);
  return wide;
}

std::string_view bytes_of(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

// The message in field `number`, or an empty one.
pbf_reader child(pbf_reader message, uint32_t number) {
  return message.next(number, Wire::length_delimited) ? message.get_message() : pbf_reader();
}

std::optional<double> from_bytes(uint32_t type, std::string_view bytes) {
  enum : uint32_t { kFloat = 1, kDouble = 2, kInt32 = 3, kInt64 = 9 };
  if (type == kFloat && bytes.size() == 4) return widened(little_endian<float>(bytes));
  if (type == kDouble && bytes.size() == 8) return little_endian<double>(bytes);
  if (type == kInt32 && bytes.size() == 4) return little_endian<int32_t>(bytes);
  if (type == kInt64 && bytes.size() == 8)
    return static_cast<double>(little_endian<int64_t>(bytes));
  return std::nullopt;
}

// A TensorProto has its number as raw bytes, or in the list of its type, packed or not.
std::optional<double> number_in(pbf_reader tensor) {
  uint32_t type = 0;
  std::string_view bytes;
  while (tensor.next()) {
    switch (tensor.tag_and_type()) {
      case tag_and_type(1, Wire::varint): type = tensor.get_uint32(); break;
      case tag_and_type(4, Wire::length_delimited):
      case tag_and_type(5, Wire::length_delimited):
      case tag_and_type(6, Wire::length_delimited): bytes = bytes_of(tensor); break;
      case tag_and_type(5, Wire::fixed32): return widened(tensor.get_float());
      case tag_and_type(6, Wire::fixed64): return tensor.get_double();
      case tag_and_type(7, Wire::varint):
      case tag_and_type(10, Wire::varint): return static_cast<double>(tensor.get_int64());
      case tag_and_type(7, Wire::length_delimited):
      case tag_and_type(10, Wire::length_delimited): {
        const auto numbers = tensor.get_packed_int64();
        if (numbers.empty()) return std::nullopt;
        return static_cast<double>(numbers.front());
      }
      default: tensor.skip();
    }
  }
  return from_bytes(type, bytes);
}

class TensorBoardParser : public RecordParser {
 public:
  void finish(LogEnd end, ScalarSink& sink) override {
    if (end == LogEnd::kWhole && (has_untaken_bytes() || to_skip_ > 0)) note_cut_tail(sink);
  }

 private:
  size_t take(std::string_view bytes, ScalarSink& sink) override {
    if (to_skip_ > 0) {
      const size_t skipped = std::min<uint64_t>(to_skip_, bytes.size());
      to_skip_ -= skipped;
      return skipped;
    }
    if (bytes.size() < kRecordHeader) return 0;
    const auto length = little_endian<uint64_t>(bytes);
    if (length > kLargestLength ||
        masked_crc(bytes.substr(0, 8)) != little_endian<uint32_t>(bytes.substr(8))) {
      note_damage(sink);
      return 1;  // The next record may start at any byte.
    }
    if (length > kLargestEvent) {
      to_skip_ = length + kRecordFooter;
      return kRecordHeader;
    }
    if (bytes.size() < kRecordHeader + length + kRecordFooter) return 0;
    const std::string_view event = bytes.substr(kRecordHeader, length);
    try {
      if (masked_crc(event) != little_endian<uint32_t>(bytes.substr(kRecordHeader + length)))
        throw protozero::exception();
      read_event({event.data(), event.size()}, sink);
      note_whole_record();
    } catch (const protozero::exception&) {
      note_damage(sink);
    }
    return kRecordHeader + length + kRecordFooter;
  }

  void read_event(pbf_reader event, ScalarSink& sink) {
    constexpr int32_t kSessionStart = 1;
    double step = 0;
    pbf_reader summary;
    pbf_reader session;
    while (event.next()) {
      switch (event.tag_and_type()) {
        case tag_and_type(1, Wire::fixed64): sink.written_at(event.get_double()); break;
        case tag_and_type(2, Wire::varint): step = static_cast<double>(event.get_int64()); break;
        case tag_and_type(5, Wire::length_delimited): summary = event.get_message(); break;
        case tag_and_type(7, Wire::length_delimited): session = event.get_message(); break;
        default: event.skip();
      }
    }
    if (session.next(1, Wire::varint) && session.get_enum() == kSessionStart)
      sink.restarts_at(step);
    while (summary.next(1, Wire::length_delimited)) read_value(summary.get_message(), step, sink);
  }

  void read_value(pbf_reader value, double step, ScalarSink& sink) {
    std::string_view tag;
    std::optional<double> number;
    pbf_reader tensor;
    pbf_reader plugin;
    while (value.next()) {
      switch (value.tag_and_type()) {
        case tag_and_type(1, Wire::length_delimited): tag = bytes_of(value); break;
        case tag_and_type(2, Wire::fixed32): number = widened(value.get_float()); break;
        case tag_and_type(8, Wire::length_delimited): tensor = value.get_message(); break;
        case tag_and_type(9, Wire::length_delimited): plugin = child(value.get_message(), 1); break;
        default: value.skip();
      }
    }
    // Only a tag's first value need say that its tensors are scalars.
    if (plugin.next(1, Wire::length_delimited) && bytes_of(plugin) == "scalars" &&
        scalar_tags_.size() < kMostScalarTags && !scalar_tags_.contains(tag)) {
      scalar_tags_.emplace(tag);
    }
    if (tensor && scalar_tags_.contains(tag)) number = number_in(tensor);
    if (number) sink.add(tag, {Axis::kStep, step}, *number);
  }

  uint64_t to_skip_ = 0;  // What is left of a record that is too large to hold.
  std::set<std::string, std::less<>> scalar_tags_;
};

}  // namespace

std::unique_ptr<LogParser> tensorboard_parser() { return std::make_unique<TensorBoardParser>(); }

}  // namespace muster::logs

// Makes the bytes of logs, and reads them into something that a test can compare.
#pragma once

#include <zlib.h>

#include <bit>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

#include "metrics/logs/scalars.h"

namespace muster::logs {

using Points = std::vector<std::pair<double, double>>;  // Each is an x and a value.

struct Collected : ScalarSink {
  void add(std::string_view name, Place place, double value) override {
    series[std::string(name)].emplace_back(place.x, value);
    axes[std::string(name)] = place.axis;
  }
  void damaged(const std::string& what) override { damage.push_back(what); }
  void restarts_at(double step) override { restarts.push_back(step); }

  std::map<std::string, Points> series;
  std::map<std::string, Axis> axes;
  std::vector<std::string> damage;
  std::vector<double> restarts;
};

inline Collected read_in_pieces(LogParser& parser, std::string_view bytes, size_t piece = 5,
                                LogEnd end = LogEnd::kWhole) {
  Collected found;
  for (size_t at = 0; at < bytes.size(); at += piece) parser.feed(bytes.substr(at, piece), found);
  parser.finish(end, found);
  return found;
}

template <typename Number>
std::string raw(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

inline std::string nested(uint32_t field, const std::string& bytes) {
  std::string message;
  protozero::pbf_writer(message).add_bytes(field, bytes);
  return message;
}

inline std::string whole(uint32_t field, int64_t number) {
  std::string message;
  protozero::pbf_writer(message).add_int64(field, number);
  return message;
}

inline std::string tensorboard_record(const std::string& event) {
  const auto checksum = [](const std::string& bytes) {
    uint32_t crc = UINT32_MAX;
    for (const char byte : bytes) {
      crc ^= static_cast<uint8_t>(byte);
      for (int bit = 0; bit < 8; ++bit) crc = (crc & 1) != 0 ? (crc >> 1) ^ 0x82f63b78 : crc >> 1;
    }
    return raw(std::rotr(~crc, 15) + 0xa282ead8);
  };
  const std::string length = raw(uint64_t{event.size()});
  return length + checksum(length) + event + checksum(event);
}

// `offset` is where the record starts in its file.
inline std::string wandb_chunks(std::string record, size_t offset) {
  constexpr size_t kBlock = 32768;
  std::string out;
  for (bool is_first = true; is_first || !record.empty(); is_first = false) {
    if (kBlock - (offset + out.size()) % kBlock < 7)
      out.append(kBlock - (offset + out.size()) % kBlock, '\0');
    const std::string chunk = record.substr(0, kBlock - (offset + out.size()) % kBlock - 7);
    record.erase(0, chunk.size());
    const std::string typed =
        static_cast<char>(record.empty() ? (is_first ? 1 : 4) : (is_first ? 2 : 3)) + chunk;
    const auto crc = ::crc32_z(0, reinterpret_cast<const Bytef*>(typed.data()), typed.size());
    out += raw(static_cast<uint32_t>(crc)) + raw(static_cast<uint16_t>(chunk.size())) + typed;
  }
  return out;
}

inline std::string wandb_file(const std::vector<std::string>& records) {
  std::string file(":W&B\xe1\xbe\0", 7);
  for (const std::string& record : records) file += wandb_chunks(record, file.size());
  return file;
}

}  // namespace muster::logs

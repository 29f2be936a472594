// Hashes that are stored in run folders, and so must never change: XXH3.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace muster {

// A 64-bit hash, for telling whether something has changed.
uint64_t digest(std::string_view bytes, uint64_t seed = 0);

// The digest of a sequence of fields. ("ab", "c") differs from ("a", "bc").
class Digester {
 public:
  Digester& add(std::string_view field) {
    value_ = digest(field, value_ + 1);
    return *this;
  }
  Digester& add(uint64_t field) { return add(std::to_string(field)); }
  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0;
};

// A 128-bit hash that serves as an identity: no two of a run's tasks share one.
struct Key {
  uint64_t high = 0;
  uint64_t low = 0;

  static Key of(std::string_view bytes);
  static Key from_hex(std::string_view text);  // The zero key, if `text` is not from hex().
  std::string hex() const;

  auto operator<=>(const Key&) const = default;
};

}  // namespace muster

template <>
struct std::hash<muster::Key> {
  size_t operator()(const muster::Key& key) const noexcept { return key.low; }
};

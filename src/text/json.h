// JSON, written as a stream and read as a tree.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// The shortest text that reads back as `number`; a whole number has no ".0". NaN and the infinities
// become null.
std::string json_number(double number);

// Appends compact JSON to a string, and puts in the commas. The caller may empty that string at any
// time, so a long output need not be held in memory.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  JsonWriter& begin_object();
  JsonWriter& end_object();
  JsonWriter& begin_array();
  JsonWriter& end_array();
  JsonWriter& key(std::string_view name);

  JsonWriter& string(std::string_view text);  // Invalid UTF-8 becomes U+FFFD.
  JsonWriter& string_or_null(std::string_view text) { return text.empty() ? null() : string(text); }
  JsonWriter& strings(const std::vector<std::string>& texts);  // As an array.
  JsonWriter& number(double value);
  JsonWriter& integer(int64_t value);
  JsonWriter& boolean(bool value);
  JsonWriter& null();
  JsonWriter& raw(std::string_view json);  // One value that is JSON already.

 private:
  void separate();
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);

  std::string& out_;
  bool needs_comma_ = false;
};

struct Json {
  enum class Kind { kNull, kBool, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  double number = 0;              // Of a number, or of a boolean as 0 or 1.
  std::string text;               // Of a string.
  std::vector<Json> items;        // An array's items, or an object's values.
  std::vector<std::string> keys;  // An object's keys, in the text's order.

  // Null if this is not an object or has no such key. Of repeated keys the last counts.
  const Json* find(std::string_view key) const;
  int64_t integer() const;  // `number` without its fraction, or 0 if that does not fit.
};

// Takes NaN, Infinity and -Infinity as numbers, since Python writes them. Gives nothing for what is
// not JSON or is nested absurdly deep.
std::optional<Json> parse_json(std::string_view text);

}  // namespace muster

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <limits>

#include <nlohmann/json.hpp>

#include "text/json.h"

namespace muster {
namespace {

constexpr size_t kDeepestJson = 200;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Json number_of(double number) { return {.kind = Json::Kind::kNumber, .number = number}; }

// nlohmann/json refuses NaN and the infinities. So they reach it as null, and `nulls` says what
// each null stands for, in order.
struct StrictJson {
  std::string text;
  std::deque<std::optional<double>> nulls;
};

StrictJson make_strict(std::string_view text) {
  using Word = std::pair<std::string_view, std::optional<double>>;
  static constexpr std::array<Word, 4> kWords{{{"null", std::nullopt},
                                               {"NaN", std::numeric_limits<double>::quiet_NaN()},
                                               {"Infinity", kInfinity},
                                               {"-Infinity", -kInfinity}}};
  StrictJson strict;
  for (bool in_string = false; !text.empty();) {
    const auto starts_here = [&](const Word& word) { return text.starts_with(word.first); };
    const auto* word = in_string ? kWords.end() : std::ranges::find_if(kWords, starts_here);
    if (word != kWords.end()) {
      strict.text += "null";
      strict.nulls.push_back(word->second);
      text.remove_prefix(word->first.size());
      continue;
    }
    if (text[0] == '"') in_string = !in_string;
    const std::string_view copied = text.substr(0, text[0] == '\\' ? 2 : 1);
    strict.text += copied;
    text.remove_prefix(copied.size());
  }
  return strict;
}

// Receives nlohmann/json's events. Returning false ends the parse.
class TreeBuilder {
 public:
  explicit TreeBuilder(std::deque<std::optional<double>> nulls) : nulls_(std::move(nulls)) {}

  Json take_root() { return std::move(root_); }

  bool null() {
    if (nulls_.empty()) return add({});
    const std::optional<double> number = nulls_.front();
    nulls_.pop_front();
    return add(number ? number_of(*number) : Json{});
  }
  bool boolean(bool value) { return add({.kind = Json::Kind::kBool, .number = value ? 1.0 : 0.0}); }
  bool number_integer(int64_t value) { return add(number_of(static_cast<double>(value))); }
  bool number_unsigned(uint64_t value) { return add(number_of(static_cast<double>(value))); }
  bool number_float(double value, const std::string& /*text*/) { return add(number_of(value)); }
  bool string(std::string& text) { return add({.kind = Json::Kind::kString, .text = text}); }
  bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool start_object(size_t /*size*/) { return open(Json::Kind::kObject); }
  bool start_array(size_t /*size*/) { return open(Json::Kind::kArray); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    open_.back().keys.push_back(name);
    return true;
  }

  bool parse_error(size_t /*offset*/, const std::string& /*token*/, const std::exception&) {
    return false;
  }

 private:
  bool add(Json value) {
    (open_.empty() ? root_ : open_.back().items.emplace_back()) = std::move(value);
    return true;
  }
  bool open(Json::Kind kind) {
    open_.push_back({.kind = kind});
    return open_.size() <= kDeepestJson;
  }
  bool close() {
    Json finished = std::move(open_.back());
    open_.pop_back();
    return add(std::move(finished));
  }

  std::deque<std::optional<double>> nulls_;
  std::vector<Json> open_;
  Json root_;
};

}  // namespace

const Json* Json::find(std::string_view key) const {
  for (size_t i = keys.size(); i-- > 0;) {
    if (keys[i] == key) return &items[i];
  }
  return nullptr;
}

int64_t Json::integer() const {
  return std::abs(number) < 0x1p63 ? static_cast<int64_t>(number) : 0;
}

std::optional<Json> parse_json(std::string_view text) {
  const auto has = [&](auto piece) { return text.find(piece) != std::string_view::npos; };
  if (has('\0')) return std::nullopt;  // nlohmann/json would take a NUL for the end of the text.
  StrictJson strict;
  if (has("NaN") || has("Infinity")) {
    strict = make_strict(text);
    text = strict.text;
  }
  TreeBuilder builder(std::move(strict.nulls));
  if (!nlohmann::json::sax_parse(text.begin(), text.end(), &builder)) return std::nullopt;
  return builder.take_root();
}

}  // namespace muster

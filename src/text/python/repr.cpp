// Python's repr().
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "text/python/value.h"

namespace muster::python {
namespace {

void append_float(std::string& out, double number) {
  if (std::isnan(number)) {
    out += "nan";
    return;
  }
  const bool fixed = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  std::array<char, 32> buffer{};
  const auto written =
      std::to_chars(buffer.data(), buffer.data() + buffer.size(), number,
                    fixed ? std::chars_format::fixed : std::chars_format::scientific);
  out.append(buffer.data(), written.ptr);
  if (fixed && number == std::trunc(number)) out += ".0";
}

void append_escape(std::string& out, char32_t character) {
  switch (character) {
    case '\n': out += "\\n"; return;
    case '\r': out += "\\r"; return;
    case '\t': out += "\\t"; return;
    default: break;
  }
  const auto code = static_cast<uint32_t>(character);
  out += code <= 0xFF     ? fmt::format("\\x{:02x}", code)
         : code <= 0xFFFF ? fmt::format("\\u{:04x}", code)
                          : fmt::format("\\U{:08x}", code);
}

void append_quoted(std::string& out, std::string_view text) {
  const char quote = is_one_of('\'', text) && !is_one_of('"', text) ? '"' : '\'';
  out += quote;
  while (!text.empty()) {
    const char first = text.front();
    const std::optional<char32_t> character = take_character(text);
    if (!character || is_invisible(*character)) {
      append_escape(out, character.value_or(static_cast<unsigned char>(first)));
    } else {
      if (first == quote || first == '\\') out += '\\';
      append_utf8(out, *character);
    }
  }
  out += quote;
}

void append_repr(std::string& out, const Value& value);

void append_container(std::string& out, const Value& container, char open, char close) {
  const std::vector<Value>& items = container.items();
  out += open;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) out += ", ";
    append_repr(out, items[i]);
    if (container.is_dict()) append_repr(out += ": ", container.values()[i]);
  }
  if (container.type() == Value::Type::kTuple && items.size() == 1) out += ',';
  out += close;
}

void append_repr(std::string& out, const Value& value) {
  switch (value.type()) {
    case Value::Type::kNone: out += "None"; break;
    case Value::Type::kBool: out += value.truthy() ? "True" : "False"; break;
    case Value::Type::kInt: out += std::to_string(value.as_integer()); break;
    case Value::Type::kFloat: append_float(out, value.as_float()); break;
    case Value::Type::kString: append_quoted(out, value.as_string()); break;
    case Value::Type::kList: append_container(out, value, '[', ']'); break;
    case Value::Type::kTuple: append_container(out, value, '(', ')'); break;
    case Value::Type::kDict: append_container(out, value, '{', '}'); break;
  }
}

}  // namespace

std::string Value::repr() const {
  std::string out;
  append_repr(out, *this);
  return out;
}

}  // namespace muster::python

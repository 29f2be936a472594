#include "formats/wandb/values.h"

#include <cmath>

#include <fmt/core.h>

#include "base/mistake.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "formats/pyyaml/scalars.h"
#include "text/regex.h"

namespace muster::wandb {
namespace {

using python::Value;

enum class Notation { kJson, kYaml };

// Both notations get only ASCII, so that no locale can misread them.
std::string quoted(std::string_view text, Notation notation) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t\b\f";
  constexpr std::string_view kEscapes = "\"\\nrtbf";
  std::string out = "\"";
  while (!text.empty()) {
    const auto code = static_cast<uint32_t>(take_character(text).value_or(U'\uFFFD'));
    const size_t special = code < 0x80 ? kSpecial.find(static_cast<char>(code)) : kNowhere;
    if (special != kNowhere) {
      out += {'\\', kEscapes[special]};
    } else if (code >= ' ' && code <= '~') {
      out += static_cast<char>(code);
    } else if (code <= 0xFFFF) {
      out += fmt::format("\\u{:04x}", code);
    } else if (notation == Notation::kYaml) {
      out += fmt::format("\\U{:08x}", code);
    } else {
      out += fmt::format("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    }
  }
  return out + "\"";
}

// YAML 1.1 takes 1e-05 for a string.
std::string real_in(double number, Notation notation) {
  const bool is_json = notation == Notation::kJson;
  if (std::isnan(number)) return is_json ? "NaN" : ".nan";
  if (std::isinf(number))
    return (number < 0 ? "-" : "") + std::string(is_json ? "Infinity" : ".inf");
  const std::string text = Value::real(number).repr();
  return is_json || text.find('.') != kNowhere ? text : replace_all(text, "e", ".0e");
}

std::string written(const Value& value, Notation notation) {
  if (value.is_none()) return "null";
  if (value.is_string()) return quoted(value.as_string(), notation);
  if (value.is_integral()) return to_lower(value.repr());
  if (value.is_number()) return real_in(value.as_float(), notation);
  std::vector<std::string> parts;
  for (size_t i = 0; i < value.items().size(); ++i) {
    parts.push_back(written(value.items()[i], notation));
    if (value.is_dict()) parts.back() += ": " + written(value.values()[i], notation);
  }
  return value.is_dict() ? "{" + join(parts, ", ") + "}" : "[" + join(parts, ", ") + "]";
}

Value scalar_in(const yaml::Node& node) {
  static const Regex exponent(R"(\A[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+\Z)");
  if (!node.tag.empty() || node.text.find('\0') != kNowhere)
    throw Mistake(node.span, "no program can be given this value", "write it as plain YAML");
  if (node.quoted) return Value::string(node.text);
  if (exponent.search(node.text)) return Value::real(parse_number(node.text).value_or(NAN));
  return pyyaml::value_of(node.text);
}

}  // namespace

Value value_in(const yaml::Node& node) {
  if (node.is_scalar()) return scalar_in(node);
  std::vector<Value> items;
  for (const yaml::Node& item : node.items) items.push_back(value_in(item));
  if (node.is_list()) return Value::list(std::move(items));
  // On their way through W&B's server, all keys become strings.
  std::vector<std::pair<Value, Value>> entries;
  for (const auto& [key, value] : node.entries)
    entries.emplace_back(Value::string(key.text), value_in(value));
  return Value::dict(std::move(entries));
}

double number_in(const yaml::Node& node, std::string_view key) {
  const Value value = value_in(node);
  const auto number = value.is_string() ? parse_number(value.as_string()) : value.number();
  if (value.type() != Value::Type::kBool && std::isfinite(number.value_or(NAN)))
    return number.value_or(0);
  throw Mistake(node.span, fmt::format("'{}' must be a number", key),
                "write one such as 3, 0.5 or 1e-5");
}

std::string as_json(const Value& value) { return written(value, Notation::kJson); }
std::string as_yaml(const Value& value) { return written(value, Notation::kYaml); }

}  // namespace muster::wandb

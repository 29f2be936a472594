#include "formats/native/options.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/native/passed_params.h"
#include "text/json.h"
#include "text/regex.h"

namespace muster::native {
namespace {

using python::Value;

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(
      text, [&](char c) { return is_word_character(c) || is_one_of(c, punctuation); });
}

// Only -p and a table can give such a value: in the file, YAML would have made a list of it.
bool looks_like_list(const Value& value) {
  if (!value.is_string()) return false;
  const std::string& text = value.as_string();
  return text.starts_with('[') && text.ends_with(']') && is_made_of(text, "[], .+-/:@'\"");
}

bool is_typed(const ParamSpec& param, const std::string& text, bool in_quotes) {
  return std::ranges::any_of(param.texts(), [&](const Text* typed) {
    return typed->source() == text && typed->is_quoted() == in_quotes;
  });
}

// argparse takes -1e-3 for a flag, and -0.001 for a number.
std::string list_item(const Value& item) {
  std::string text = item.text();
  if (!text.starts_with('-') || text.find_first_of("eE") == kNowhere) return text;
  std::array<char, 400> digits{};
  const auto written = std::to_chars(digits.data(), digits.data() + digits.size(), item.as_float(),
                                     std::chars_format::fixed);
  return {digits.data(), written.ptr};
}

// As JSON, which programs that take such a value read with json.loads() or as YAML.
void write_nested(const Value& value, JsonWriter& json) {
  if (value.is_dict()) {
    json.begin_object();
    for (size_t i = 0; i < value.items().size(); ++i)
      write_nested(value.values()[i], json.key(text_of(value.items()[i])));
    json.end_object();
  } else if (value.is_sequence()) {
    json.begin_array();
    for (const Value& item : value.items()) write_nested(item, json);
    json.end_array();
  } else if (value.is_string()) {
    json.string(value.as_string());
  } else {
    json.raw(value.is_none() ? "null" : to_lower(value.repr()));
  }
}

void add_flag(const Option& option, std::vector<Value>& arguments) {
  const Value& value = option.value;
  const std::string flag = "--" + option.name.substr(option.name.find_first_not_of('+'));
  const auto is_container = [](const Value& item) { return item.is_sequence() || item.is_dict(); };
  if (value.is_none() || value.type() == Value::Type::kBool) {
    if (value.truthy()) arguments.push_back(Value::string(flag));
  } else if (value.is_dict() || std::ranges::any_of(value.items(), is_container)) {
    std::string text;
    JsonWriter json(text);
    write_nested(value, json);
    arguments.push_back(Value::string(flag + "=" + text));
  } else if (!value.is_sequence() || value.items().size() == 1) {
    const Value& only = value.is_sequence() ? value.items().front() : value;
    arguments.push_back(Value::string(flag + "=" + only.text()));
  } else {
    arguments.push_back(Value::string(flag));
    for (const Value& item : value.items()) {
      if (item.is_string() && item.as_string().starts_with('-')) {
        throw Error(fmt::format("the program would take {} in the list '{}' for a flag",
                                item.repr(), option.name),
                    "make one text of the list, in the form that the program expects");
      }
      arguments.push_back(Value::string(list_item(item)));
    }
  }
}

// Whether Hydra reads `text` without quotes as this text.
bool needs_no_quotes(const std::string& text) {
  static const Regex special(R"(^(?i)([-+]?(inf|nan)|null|[-+_.e\d]*)$)");
  return is_made_of(text, "-+./:@") && Value::from_plain(text).is_string() &&
         !special.search(text, 0);
}

// Hydra's spelling of a number that expressions take for text, such as 1_000 or YAML's .inf.
std::optional<std::string> as_hydra_number(const std::string& text) {
  static const Regex grouped(R"(^[-+]?[1-9]\d{0,2}(_\d{3})+(\.\d+)?$)");
  static const Regex not_finite(R"(^([-+]?\.?inf|\.?nan)$)");
  if (grouped.search(text, 0)) return text;
  if (not_finite.search(text, 0)) return replace_all(text, ".", "");
  return std::nullopt;
}

// Puts a backslash before each `mark`, and doubles those that stood there.
std::string with_escaped(std::string_view text, std::string_view mark) {
  std::string out;
  size_t backslashes = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with(mark)) out.append(backslashes + 1, '\\');
    backslashes = text[at] == '\\' ? backslashes + 1 : 0;
    out += text[at];
  }
  return out;
}

// Hydra takes the quotes off, and OmegaConf then looks for interpolations.
std::string quoted_for_hydra(const std::string& text) {
  std::string inside = with_escaped(with_escaped(text, "${"), "'");
  inside.append(inside.size() - (inside.find_last_not_of('\\') + 1), '\\');
  return "'" + inside + "'";
}

std::string hydra_key(const Value& key, const Option& option) {
  std::string text = text_of(key);
  if (key.is_string() ? needs_no_quotes(text) && is_made_of(text, "-+./@") : key.is_number())
    return text;
  throw Error(fmt::format("Hydra cannot be given the key {} of '{}'", key.repr(), option.name),
              "use keys of letters, digits, '_', '-' and '.'");
}

std::string hydra_text(const Value& value, const Option& option) {
  if (value.is_none()) return "null";
  if (value.type() == Value::Type::kBool) return value.truthy() ? "true" : "false";
  if (value.is_number()) return value.text();
  if (value.is_string()) {
    const std::string& text = value.as_string();
    const auto number = as_hydra_number(text);
    if (number && !is_typed(*option.param, text, true)) return *number;
    return needs_no_quotes(text) ? text : quoted_for_hydra(text);
  }
  std::vector<std::string> parts;
  for (size_t i = 0; i < value.items().size(); ++i) {
    parts.push_back(value.is_dict() ? hydra_key(value.items()[i], option) + ":" +
                                          hydra_text(value.values()[i], option)
                                    : hydra_text(value.items()[i], option));
  }
  return value.is_dict() ? "{" + join(parts, ",") + "}" : "[" + join(parts, ",") + "]";
}

}  // namespace

std::vector<Option> options_of(const ParamSpec& param, const Bindings& bindings) {
  std::vector<Option> options;
  for (size_t column = 0; column < param.headings.size(); ++column) {
    const auto cell = bindings.find(param.name + "." + param.values.front().keys[column]);
    const std::string& name = option_of_column(param, column);
    if (cell && !cell->text().empty() && !is_private(name))
      options.push_back({name, *cell, &param, looks_like_list(*cell)});
  }
  if (param.is_table()) return options;
  for (auto& [name, value] : bindings.values_of(param.name)) {
    const bool is_list = looks_like_list(value) && is_typed(param, value.text(), false);
    options.push_back(
        {param.spelling + name.substr(param.name.size()), std::move(value), &param, is_list});
  }
  return options;
}

Value as_flags(const std::vector<Option>& options) {
  std::vector<Value> arguments;
  for (const Option& option : options) add_flag(option, arguments);
  return Value::list(std::move(arguments));
}

Value as_overrides(const std::vector<Option>& options) {
  std::vector<Value> arguments;
  arguments.reserve(options.size());
  for (const Option& option : options) {
    arguments.push_back(Value::string(
        option.name + "=" +
        (option.is_typed_list ? option.value.text() : hydra_text(option.value, option))));
  }
  return Value::list(std::move(arguments));
}

}  // namespace muster::native

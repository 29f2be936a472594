#include "formats/htcondor/macro_functions.h"

#include <algorithm>
#include <array>

#include <fmt/printf.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/classad/functions.h"
#include "formats/htcondor/quoting.h"
#include "os/path.h"
#include "os/process.h"
#include "text/regex.h"

namespace muster::htcondor {
namespace {

using classad::Value;
using Words = std::vector<std::string_view>;

Words words_of(std::string_view text) {
  Words words = split(text, ',');
  std::ranges::transform(words, words.begin(), trim);
  return words;
}

// An argument is the name of a macro, or else stands for itself.
std::string text_of(const MacroCall& call, std::string_view argument) {
  return call.expander.value_of(argument).value_or(std::string(argument));
}

Value value_of(const MacroCall& call, std::string_view text) {
  if (const auto whole = parse_integer(text)) return Value::integer(*whole);
  return classad::evaluate_text(text, {.now = call.expander.submission().time});
}

Value number_of(const MacroCall& call, std::string_view argument) {
  const std::string text = text_of(call, argument);
  Value value = value_of(call, text);
  if (value.number()) return value;
  throw UsageError(fmt::format("'{}' is not a number", text),
                   "give a number, or the name of a macro that holds a number or a calculation");
}

int64_t integer_of(const MacroCall& call, std::string_view argument) {
  const auto whole = number_of(call, argument).whole_number();
  if (!whole) throw UsageError(fmt::format("'{}' is too large", argument));
  return *whole;
}

// "NAME" or "NAME,FORMAT".
std::pair<std::string_view, std::optional<std::string_view>> with_format(std::string_view body) {
  const size_t comma = body.find(',');
  if (comma == std::string_view::npos) return {trim(body), std::nullopt};
  return {trim(body.substr(0, comma)), body.substr(comma + 1)};
}

template <typename T>
std::string formatted(std::string_view format, std::string_view conversions, const T& value) {
  static const Regex shape(R"(^(?:[^%]|%%)*%[-+ #0]*\d{0,3}(?:\.\d{0,3})?l{0,2}(.)(?:[^%]|%%)*$)");
  const auto match = shape.search(format);
  if (!match || conversions.find(match->groups[1].value_or("?")) == std::string_view::npos) {
    throw UsageError(fmt::format("'{}' is not a format for this value", format),
                     fmt::format("write one as for printf, such as %{}", conversions.front()));
  }
  return fmt::sprintf(std::string(format), value);
}

std::string as_integer(const MacroCall& call) {
  const auto [argument, format] = with_format(call.body);
  const int64_t number = integer_of(call, argument);
  return format ? formatted(*format, "diouxX", number) : std::to_string(number);
}

std::string as_real(const MacroCall& call) {
  const auto [argument, format] = with_format(call.body);
  const double number = number_of(call, argument).number().value_or(0);
  if (!format) return fmt::format("{:.16G}", number);
  const std::string text = formatted(*format, "feEgG", number);
  return text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string as_string(const MacroCall& call) {
  const auto [argument, format] = with_format(call.body);
  std::string text = text_of(call, argument);
  if (const Value value = value_of(call, text); value.as_string() != nullptr) text = value.text();
  return format ? formatted(*format, "s", text) : text;
}

std::string evaluated(const MacroCall& call) {
  return value_of(call, text_of(call, call.body)).text();
}

std::string from_environment(const MacroCall& call) {
  const size_t colon = call.body.find(':');
  const std::string_view fallback =
      colon == std::string_view::npos ? "UNDEFINED" : call.body.substr(colon + 1);
  return os::variable(std::string(call.body.substr(0, colon)).c_str())
      .value_or(std::string(fallback));
}

std::string substring(const MacroCall& call) {
  const Words words = words_of(call.body);
  if (words.size() < 2 || words.size() > 3)
    throw UsageError("it takes a macro, a start and perhaps a length");
  Value::List arguments = {Value::string(call.expander.value_of(words[0]).value_or(""))};
  for (size_t i = 1; i < words.size(); ++i)
    arguments.push_back(Value::integer(integer_of(call, words[i])));
  return classad::call_function("substr", arguments).text();
}

std::string choice(const MacroCall& call) {
  Words words = words_of(call.body);
  if (words.size() < 2) throw UsageError("it takes an index and a list");
  const int64_t index = integer_of(call, words.front());
  words.erase(words.begin());
  std::optional<std::string> list;
  if (words.size() == 1) {
    list = call.expander.value_of(words.front());
    if (!list)
      throw UsageError(fmt::format("there is no macro '{}' that holds a list", words.front()));
    words = words_of(*list);
  }
  if (index < 0 || index >= std::ssize(words)) {
    throw UsageError(fmt::format("there is no item {} among {}", index, words.size()),
                     "the first is item 0");
  }
  return std::string(words[index]);
}

std::string random_choice(const MacroCall& call) {
  const std::string list = text_of(call, trim(call.body));
  if (list.empty()) throw UsageError("there is nothing to choose from");
  const Words words = words_of(list);
  return std::string(words[call.expander.draw_below(words.size())]);
}

std::string random_integer(const MacroCall& call) {
  const Words words = words_of(call.body);
  if (words.size() < 2 || words.size() > 3)
    throw UsageError("it takes a least and a greatest number, and perhaps a step");
  const int64_t least = integer_of(call, words[0]);
  const int64_t greatest = integer_of(call, words[1]);
  const int64_t step = words.size() == 3 ? integer_of(call, words[2]) : 1;
  if (least > greatest || step < 1) throw UsageError("there is no such number");
  const uint64_t steps = (static_cast<uint64_t>(greatest) - least) / step;
  return std::to_string(
      static_cast<int64_t>(least + step * call.expander.draw_below(std::max(steps, steps + 1))));
}

// The last `count` folders of a path that ends in a slash.
std::string_view last_folders(std::string_view folders, int64_t count) {
  size_t from = folders.size();
  for (; count > 0 && from > 0; --count) from = from < 2 ? 0 : folders.rfind('/', from - 2) + 1;
  return folders.substr(from);
}

std::string parts_of_path(std::string_view path, std::string_view letters) {
  const auto has = [&](char letter) { return is_one_of(letter, letters); };
  if (letters.find_first_of("pdnx") == std::string_view::npos) return std::string(path);
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const size_t dot = name.rfind('.') == 0 ? name.size() : std::min(name.rfind('.'), name.size());
  std::string_view folders = path.substr(0, path.size() - name.size());
  if (has('d')) {
    folders = last_folders(folders, std::ranges::count(letters, 'd'));
  } else if (!has('p')) {
    if (!has('n')) return std::string(name.substr(std::min(dot + (has('b') ? 1 : 0), name.size())));
    folders = {};
  }
  if (has('x')) return std::string(folders).append(name);
  if (has('n')) return std::string(folders).append(name.substr(0, dot));
  return std::string(folders.substr(0, folders.size() - (has('b') && !folders.empty() ? 1 : 0)));
}

std::string file_parts(const MacroCall& call, std::string_view macro, std::string_view letters) {
  const auto has = [&](char letter) { return is_one_of(letter, letters); };
  std::string path(without_quotes(call.expander.value_of(trim(macro)).value_or("")));
  if (has('f') && !path.empty()) path = os::join_path(call.expander.submission().folder, path);
  if (has('u')) std::ranges::replace(path, '\\', '/');
  path = parts_of_path(path, letters);
  if (has('w')) std::ranges::replace(path, '/', '\\');
  return has('q') ? fmt::format("{0}{1}{0}", has('a') ? '\'' : '"', path) : path;
}

std::string base_name(const MacroCall& call) {
  const auto [macro, suffix] = with_format(call.body);
  std::string name = file_parts(call, macro, "nx");
  if (suffix && name.ends_with(*suffix)) name.resize(name.size() - suffix->size());
  return name;
}

constexpr auto kFunctions = std::to_array<std::pair<std::string_view, MacroFunction>>({
    {"INT", as_integer},
    {"REAL", as_real},
    {"STRING", as_string},
    {"EVAL", evaluated},
    {"ENV", from_environment},
    {"SUBSTR", substring},
    {"CHOICE", choice},
    {"RANDOM_CHOICE", random_choice},
    {"RANDOM_INTEGER", random_integer},
    {"BASENAME", base_name},
    {"DIRNAME", [](const MacroCall& call) { return file_parts(call, call.body, "p"); }},
});

}  // namespace

MacroFunction find_macro_function(std::string_view name) {
  for (const auto& [known, function] : kFunctions) {
    if (known == name) return function;
  }
  if (!name.starts_with('F') || to_lower(name).find_first_not_of("fpduwnxbqa") != std::string::npos)
    return nullptr;
  return [](const MacroCall& call) {
    return file_parts(call, call.body, to_lower(call.name.substr(1)));
  };
}

}  // namespace muster::htcondor

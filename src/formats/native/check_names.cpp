#include "formats/native/check_names.h"

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"
#include "formats/native/param_names.h"

namespace muster::native {
namespace {

constexpr size_t kLongestName = 100;

// What else of the campaign is called `name`.
std::optional<std::string> other_use(const Description& description, std::string_view name) {
  for (const StepSpec& step : description.steps) {
    if (step.name.text == name) return "a step";
    if (step.has_metric(name)) return "a metric";
  }
  return std::nullopt;
}

std::string hint_for_bad_name(const ParamSpec& param) {
  if (!is_option_name(param.name))
    return "use letters, digits, '_' and dots, and do not start with a digit";
  return fmt::format(
      "call it '{}'; the other spelling goes only with muster.flags and "
      "muster.overrides",
      param_name_of(param.name));
}

// In an expression, a name with dots must not read as a field of something else.
void check_dotted_param(const ParamSpec& param, const Description& description,
                        const NameSet& params, Diagnostics& diagnostics) {
  const std::string& name = param.name;
  const std::string first = name.substr(0, name.find('.'));
  if (is_reserved_name(first)) {
    diagnostics.error(param.span, "'{}' starts with the built-in name '{}'", name, first)
        .hint(fmt::format("choose another name, such as '{}'", replace_all(name, ".", "_")));
  } else if (description.find_step(first)) {
    diagnostics.error(param.span, "'{}' would read as a value of the step '{}'", name, first)
        .hint("rename the step, or the parameter");
  }
  for (size_t dot = first.size(); dot != std::string::npos; dot = name.find('.', dot + 1)) {
    const std::string outer = name.substr(0, dot);
    if (!params.contains(outer)) continue;
    diagnostics.error(param.span, "'{}' would read as a field of the parameter '{}'", name, outer)
        .hint(fmt::format("rename one; if the program takes both, call that one '_{0}' and write "
                          "{0}={{{{_{0}}}}} in the command",
                          outer));
  }
}

void check_param(const ParamSpec& param, const Description& description, const NameSet& params,
                 Diagnostics& diagnostics) {
  const std::string rename = fmt::format("choose another name, such as '{}_'", param.name);
  const std::vector<std::string_view> parts = split(param.name, '.');
  const auto keyword = std::ranges::find_if(parts, python::Expression::is_keyword);
  if (!is_dotted_name(param.name) || (parts.size() > 1 && param.name.size() > 2 * kLongestName)) {
    diagnostics.error(param.span, "'{}' cannot be the name of a parameter", param.name)
        .hint(hint_for_bad_name(param));
  } else if (keyword != parts.end()) {
    diagnostics.error(param.span, "'{}' is a word of the expression language", *keyword)
        .hint(fmt::format("choose another name, such as '{}_'", *keyword));
  } else if (is_reserved_name(param.name)) {
    diagnostics.error(param.span, "'{}' is a built-in name and cannot be a parameter", param.name)
        .hint(param.name == "repeat" ? "write 'repeats: N' in the step" : rename);
  } else if (const auto use = other_use(description, param.name)) {
    diagnostics.error(param.span, "'{}' is the name of {} as well", param.name, *use).hint(rename);
  } else if (parts.size() > 1) {
    check_dotted_param(param, description, params, diagnostics);
  }
}

void check_distinct(const std::vector<ParamSpec>& params, Diagnostics& diagnostics) {
  for (const ParamSpec& param : params) {
    const ParamSpec& first = *find_param(params, param.name);
    if (&first == &param || param.spelling.empty() || first.spelling == param.spelling) continue;
    diagnostics
        .error(param.span, "'{}' and '{}' would both be called '{}'", first.spelling,
               param.spelling, param.name)
        .hint("keep one of them");
  }
}

// A step's name is also that of a folder in the run.
void check_step(const Name& name, Diagnostics& diagnostics) {
  const bool is_plain =
      std::ranges::all_of(name.text, [](char c) { return is_word_character(c) || c == '-'; });
  if (!is_plain || name.text.empty() || name.text.starts_with('-') ||
      name.text.size() > kLongestName) {
    diagnostics.error(name.span, "'{}' cannot be the name of a step", name.text)
        .hint(fmt::format("use at most {} letters, digits, '_' and '-'", kLongestName));
  } else if (name.text == "earlier" || name.text == "kept" || name.text == "muster") {
    diagnostics.error(name.span, "'{}' is reserved and cannot be a step", name.text)
        .hint("choose another name");
  }
}

void check_metric(const Name& name, Diagnostics& diagnostics) {
  if (name.text.empty() || name.text == kEveryLogged || printable(name.text) != name.text) {
    diagnostics.error(name.span, "'{}' cannot be the name of a metric", name.text)
        .hint("use a word such as loss");
  } else if (is_reserved_name(name.text)) {
    diagnostics.error(name.span, "'{}' is a built-in name and cannot be a metric", name.text)
        .hint(fmt::format("choose another name, such as 'my_{}'", name.text));
  }
}

}  // namespace

bool is_reserved_name(std::string_view name) {
  static const NameSet reserved = {"dir",   "file",    "port",   "attempt", "step",
                                   "state", "seconds", "repeat", "muster"};
  return reserved.contains(name);
}

void check_names(const Description& description, Diagnostics& diagnostics) {
  NameSet params;
  for (const ParamSpec* param : description.all_params()) params.insert(param->name);
  for (const ParamSpec& param : description.params) {
    if (param.is_typed()) check_param(param, description, params, diagnostics);
  }
  check_distinct(description.params, diagnostics);
  for (const StepSpec& step : description.steps) {
    check_step(step.name, diagnostics);
    for (const MetricTexts& metric : step.metrics) check_metric(metric.name, diagnostics);
    for (const ParamSpec& param : step.params) {
      if (param.is_typed()) check_param(param, description, params, diagnostics);
    }
    check_distinct(step.params, diagnostics);
  }
}

}  // namespace muster::native

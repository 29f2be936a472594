#include "formats/native/check_names.h"

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster::native {
namespace {

constexpr size_t kLongestName = 100;

bool is_reserved(std::string_view name) {
  static const NameSet reserved = {"dir",   "file",    "port",   "attempt", "step",
                                   "state", "seconds", "repeat", "muster"};
  return reserved.contains(name);
}

// What else of the campaign is called `name`.
std::optional<std::string> other_use(const Description& description, std::string_view name) {
  for (const StepSpec& step : description.steps) {
    if (step.name.text == name) return "a step";
    if (step.has_metric(name)) return "a metric";
  }
  return std::nullopt;
}

void check_param(const ParamSpec& param, const Description& description, Diagnostics& diagnostics) {
  const std::string rename = fmt::format("choose another name, such as '{}_'", param.name);
  if (!is_identifier(param.name)) {
    diagnostics.error(param.span, "'{}' cannot be the name of a parameter", param.name)
        .hint("use letters, digits and '_', and do not start with a digit");
  } else if (python::Expression::is_keyword(param.name)) {
    diagnostics.error(param.span, "'{}' is a word of the expression language", param.name)
        .hint(rename);
  } else if (is_reserved(param.name)) {
    diagnostics.error(param.span, "'{}' is a built-in name and cannot be a parameter", param.name)
        .hint(param.name == "repeat" ? "write 'repeats: N' in the step" : rename);
  } else if (const auto use = other_use(description, param.name)) {
    diagnostics.error(param.span, "'{}' is the name of {} as well", param.name, *use).hint(rename);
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
  if (name.text.empty() || printable(name.text) != name.text) {
    diagnostics.error(name.span, "'{}' cannot be the name of a metric", name.text)
        .hint("use a word such as loss");
  } else if (is_reserved(name.text)) {
    diagnostics.error(name.span, "'{}' is a built-in name and cannot be a metric", name.text)
        .hint(fmt::format("choose another name, such as 'my_{}'", name.text));
  }
}

}  // namespace

void check_names(const Description& description, Diagnostics& diagnostics) {
  for (const ParamSpec& param : description.params) {
    if (param.name != kSampleAxis) check_param(param, description, diagnostics);
  }
  for (const StepSpec& step : description.steps) {
    check_step(step.name, diagnostics);
    for (const MetricTexts& metric : step.metrics) check_metric(metric.name, diagnostics);
    for (const ParamSpec& param : step.params) {
      const auto repeats = step.setting_spans.find("repeats");
      if (repeats != step.setting_spans.end() && repeats->second.offset == param.span.offset) {
        continue;
      }
      check_param(param, description, diagnostics);
    }
  }
}

}  // namespace muster::native

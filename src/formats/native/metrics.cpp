#include "formats/native/metrics.h"

#include <algorithm>

#include "base/strings.h"
#include "formats/native/formulas.h"
#include "formats/native/nodes.h"
#include "formats/native/rules.h"
#include "text/regex.h"

namespace muster::native {
namespace {

std::string checked_pattern(const Text& text, const python::Scope& scope) {
  std::string pattern = text.render(scope);
  if (pattern.empty()) throw Mistake(text.span(), "the pattern is empty", "try '\\bloss=(\\S+)'");
  try {
    const Regex checked(pattern);
  } catch (const TextError& error) {
    throw text.is_constant() ? text.mistake(error)
                             : Mistake(text.span(), error.what(), error.hint());
  }
  return pattern;
}

// In double quotes YAML reads \b as a backspace. It refuses \d, \S and the like by itself.
void warn_of_backspace(const Text& pattern, Diagnostics& diagnostics) {
  if (pattern.source().find('\b') == std::string::npos) return;
  diagnostics
      .warning(pattern.span(), "in double quotes, '\\b' is a backspace and not a word boundary")
      .hint("put the pattern in single quotes");
}

Reduce checked_reduce(const Text& text, const python::Scope& scope) {
  const std::string name = to_lower(text.render(scope));
  const auto reduce = parse_reduce(name);
  if (!reduce) {
    throw Mistake(text.span(), fmt::format("unknown way to reduce, '{}'", name),
                  suggest(name, reduce_names()));
  }
  return *reduce;
}

MetricSpec make_metric(const MetricTexts& texts, const python::Scope& scope) {
  MetricSpec metric{.name = texts.name.text};
  if (texts.pattern) metric.pattern = checked_pattern(*texts.pattern, scope);
  if (texts.json) metric.json = texts.json->render(scope);
  if (texts.json && metric.json.empty()) {
    throw Mistake(texts.json->span(), "the JSON path is empty", "name a key, such as eval.loss");
  }
  if (texts.logged) metric.logged = texts.logged->render(scope);
  if (texts.logged && (metric.logged.empty() || metric.logged == kEveryLogged)) {
    throw Mistake(texts.logged->span(), "'logged' takes one name",
                  "write it as the program logs it; a step without 'metrics' takes all names");
  }
  if (texts.file) metric.file = texts.file->render(scope);
  if (texts.file && texts.logged) {
    const auto is_param = [](const python::Reference& reference) {
      return reference.name != "dir";
    };
    metric.has_own_file = std::ranges::any_of(texts.file->references(), is_param);
  }
  if (texts.unit) metric.unit = texts.unit->render(scope);
  if (texts.reduce) metric.reduce = checked_reduce(*texts.reduce, scope);
  metric.goal = texts.goal ? parse_goal(*texts.goal, texts.goal->render(scope))
                           : known_goal(metric.name, metric.unit);
  if (!metric.goal && texts.logged) metric.goal = known_goal(metric.logged, metric.unit);
  if (texts.at) metric.at = texts.at->text;
  return metric;
}

// Which end of the metric that `at` names is the best.
Goal goal_for(const Name& at, const MetricSpec& user, const std::vector<MetricSpec>& metrics) {
  const auto other = std::ranges::find(metrics, at.text, &MetricSpec::name);
  if (other == metrics.end()) {
    if (const auto goal = known_goal(at.text); goal && !user.logged.empty()) return *goal;
    throw Mistake(at.span, fmt::format("'{}' is not a metric of this step", at.text),
                  "add it under 'metrics', with its 'goal'");
  }
  if (!other->at.empty()) {
    throw Mistake(at.span, fmt::format("'{}' has an 'at' itself", at.text),
                  "name the metric that decides, such as the validation loss");
  }
  if (other->reduce == Reduce::kMin || other->reduce == Reduce::kMax)
    return other->reduce == Reduce::kMin ? Goal::kMin : Goal::kMax;
  if (const std::optional<Goal> goal = other->goal) return *goal;
  throw Mistake(at.span, fmt::format("is a higher or a lower '{}' better?", at.text),
                "give that metric 'goal: min' or 'goal: max'");
}

}  // namespace

void read_metric(const yaml::Node& node, MetricTexts& metric) {
  if (!node.is_map()) {
    metric.pattern = Text::read(node, fmt::format("the pattern of '{}'", metric.name.text));
    return;
  }
  const std::map<std::string, std::optional<Text>*> fields = {
      {"pattern", &metric.pattern}, {"json", &metric.json}, {"logged", &metric.logged},
      {"file", &metric.file},       {"unit", &metric.unit}, {"reduce", &metric.reduce},
      {"goal", &metric.goal}};
  for (const auto& [key, value] : node.entries) {
    const std::string field = known_key(
        key, {"logged", "pattern", "json", "formula", "file", "unit", "reduce", "at", "goal"},
        "setting of a metric");
    if (field == "formula") {
      metric.formula = read_formula(value);
    } else if (field == "at") {
      metric.at = read_name(value, "'at'");
    } else {
      *fields.at(field) = Text::read(value, fmt::format("'{}'", field));
    }
  }
  const int sources = (metric.pattern ? 1 : 0) + (metric.json ? 1 : 0) + (metric.logged ? 1 : 0);
  if (metric.formula && (sources > 0 || metric.file || metric.reduce || metric.at)) {
    throw Mistake(
        metric.name.span,
        fmt::format("metric '{}' has a formula, so it reads nothing itself", metric.name.text),
        "only 'unit' and 'goal' go with 'formula'");
  }
  if (!metric.formula && sources != 1) {
    throw Mistake(
        metric.name.span,
        fmt::format("metric '{}' needs one of 'logged', 'pattern' and 'json'", metric.name.text),
        "{logged: val_loss} reads a training log, {pattern: 'loss: (\\S+)'} text, {json: "
        "eval.loss} JSON, and {formula: a / b} combines other metrics");
  }
  if (metric.at && metric.reduce) {
    throw Mistake(metric.at->span, "'at' and 'reduce' both say which value counts",
                  "leave one of them out");
  }
}

void check_constant_metrics(const StepSpec& step, Diagnostics& diagnostics) {
  const Bindings nothing;
  for (const MetricTexts& metric : step.metrics) {
    if (metric.pattern) warn_of_backspace(*metric.pattern, diagnostics);
    if (metric.pattern && metric.pattern->is_constant()) {
      attempt(diagnostics, [&] { checked_pattern(*metric.pattern, nothing); });
    }
    if (metric.reduce && metric.reduce->is_constant()) {
      attempt(diagnostics, [&] { checked_reduce(*metric.reduce, nothing); });
    }
  }
}

std::vector<MetricSpec> make_metrics(const StepSpec& step, const std::map<std::string, Goal>& goals,
                                     const python::Scope& scope, const python::Scope& params) {
  std::vector<MetricSpec> metrics;
  for (const MetricTexts& texts : step.metrics) {
    metrics.push_back(make_metric(texts, scope));
    if (texts.formula) metrics.back().formula = bind_formula(texts, step, params);
  }
  if (step.takes_all_logged()) {
    for (const auto& [name, goal] : goals) metrics.push_back(logged_metric(name));
    metrics.push_back(logged_metric(std::string(kEveryLogged)));
  }
  for (MetricSpec& metric : metrics) {
    metric.is_judged = goals.contains(metric.name);
    if (metric.is_judged) metric.goal = goals.at(metric.name);
  }
  for (size_t i = 0; i < step.metrics.size(); ++i) {
    if (const auto& at = step.metrics[i].at)
      metrics[i].at_goal = goal_for(*at, metrics[i], metrics);
  }
  return metrics;
}

}  // namespace muster::native

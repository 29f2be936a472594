#include "formats/native/formulas.h"

#include <algorithm>

#include "base/strings.h"

namespace muster::native {
namespace {

// A formula may use metrics below it only if they are read from the output, which rules out cycles.
bool is_metric(const python::Reference& reference, const MetricTexts& user, const StepSpec& step,
               const SourceSpan& span) {
  const auto used = std::ranges::find(step.metrics, reference.name,
                                      [](const MetricTexts& metric) { return metric.name.text; });
  if (used == step.metrics.end()) return false;
  if (!used->formula || &*used < &user) return true;
  throw Mistake(span, fmt::format("'{}' is not worked out yet", reference.name),
                "a formula can use only those formulas that stand above it");
}

Mistake unknown_name(const std::string& name, const StepSpec& step, const SourceSpan& span) {
  std::vector<std::string> known;
  known.reserve(step.metrics.size());
  for (const MetricTexts& metric : step.metrics) known.push_back(metric.name.text);
  const bool is_measured = name == "seconds" || std::ranges::count(Usage::kNames, name) > 0;
  return {
      span,
      fmt::format("'{}' is neither a metric nor a parameter of step '{}'", name, step.name.text),
      is_measured ? "what Muster measures can be used under 'results', with 'derive'"
                  : suggest(name, known)};
}

}  // namespace

Text read_formula(const yaml::Node& node) {
  if (!node.is_scalar()) {
    throw Mistake(node.span, "a formula must be one expression", "for example: samples / time");
  }
  std::string_view source = trim(node.text);
  if (source.starts_with("{{") && source.ends_with("}}")) {
    source = trim(source.substr(2, source.size() - 4));
  }
  Text text = Text::verbatim(std::string(source), node.span);
  text.located([&] { python::Expression::parse(source); });
  return text;
}

std::string bind_formula(const MetricTexts& metric, const StepSpec& step,
                         const python::Scope& params) {
  const Text& text = *metric.formula;
  const auto expression = python::Expression::parse(text.source());
  std::string bound;
  size_t copied = 0;
  for (const python::Reference& reference : expression.references()) {
    const SourceSpan span = text.span_of(reference.offset, reference.path_length);
    if (reference.attribute.empty() && is_metric(reference, metric, step, span)) continue;
    const auto value = located_at(span, [&] { return params.find(reference.path); });
    if (!value) throw unknown_name(reference.path, step, span);
    bound += fmt::format("{}({})", text.source().substr(copied, reference.offset - copied),
                         value->repr());
    copied = reference.offset + reference.path_length;
  }
  return bound + text.source().substr(copied);
}

}  // namespace muster::native

#include "formats/native/read_random.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "formats/native/choices.h"
#include "formats/native/kinds.h"
#include "formats/native/nodes.h"

namespace muster::native {
namespace {

using search::Dimension;
using Law = Dimension::Law;
using Settings = std::map<std::string, const yaml::Entry*>;

constexpr double kLargestWhole = 1e15;  // Up to here a double holds each whole number.

struct NumberForm {
  std::string_view name;
  Law law;
  bool is_logarithmic;
  bool is_whole;
  std::string_view example;
};

constexpr std::array<NumberForm, 7> kNumberForms = {{
    {"uniform", Law::kUniform, false, false, "[0, 0.5]"},
    {"log_uniform", Law::kUniform, true, false, "[1e-5, 1e-1]"},
    {"int_uniform", Law::kUniform, false, true, "[1, 8]"},
    {"int_log_uniform", Law::kUniform, true, true, "[16, 1024]"},
    {"normal", Law::kNormal, false, false, "[0, 1]"},
    {"log_normal", Law::kNormal, true, false, "[0, 1]"},
    {"beta", Law::kBeta, false, false, "[2, 5]"},
}};

bool is_whole_number(double number) {
  return number == std::floor(number) && std::abs(number) < kLargestWhole;
}

// What is wrong with the form's two numbers, if anything.
std::optional<std::string> fault_in(const NumberForm& form, const Dimension& numbers) {
  const bool are_finite = std::isfinite(numbers.high - numbers.low);
  if (form.law == Law::kNormal) {
    if (are_finite && numbers.high > 0 && std::isfinite(numbers.quantile(1))) return std::nullopt;
    return fmt::format("'{}' takes a mean, and a standard deviation above zero", form.name);
  }
  if (form.law == Law::kBeta) {
    if (are_finite && numbers.low > 0 && numbers.high > 0) return std::nullopt;
    return "'beta' takes two numbers above zero";
  }
  if (!are_finite || !(numbers.low < numbers.high))
    return "a distribution takes two numbers, the smaller one first";
  if (form.is_whole && !(is_whole_number(numbers.low) && is_whole_number(numbers.high)))
    return fmt::format("'{}' takes whole numbers, of at most 15 digits", form.name);
  return std::nullopt;
}

double read_spacing(const yaml::Entry& entry, const NumberForm& form) {
  const double number = parse_number(entry.value.text).value_or(0);
  if (number > 0 && std::isfinite(number) && (!form.is_whole || is_whole_number(number)))
    return number;
  throw Mistake(entry.value.span,
                fmt::format("'{}' takes a {}number above zero", entry.key.text,
                            form.is_whole ? "whole " : ""),
                fmt::format("for example: {}: {}", entry.key.text, form.is_whole ? "16" : "0.05"));
}

Dimension read_numbers(const NumberForm& form, const yaml::Node& node, const Settings& settings) {
  const auto number = [&](size_t place) {
    return node.items.size() == 2 ? parse_number(node.items[place].text).value_or(NAN) : NAN;
  };
  Dimension numbers{
      .law = form.law, .low = number(0), .high = number(1), .is_logarithmic = form.is_logarithmic};
  if (const auto fault = fault_in(form, numbers))
    throw Mistake(node.span, *fault,
                  fmt::format("for example: {{{}: {}}}", form.name, form.example));
  if (form.law == Law::kUniform && form.is_logarithmic && numbers.low <= 0) {
    throw Mistake(
        node.span, fmt::format("'{}' takes numbers above zero", form.name),
        fmt::format("write the values themselves and not their exponents, as in {}", form.example));
  }

  numbers.step = form.is_whole ? 1 : 0;
  for (const auto& [key, entry] : settings) {
    const bool is_step = key == "step" && form.law == Law::kUniform;
    if (!is_step && (key != "round" || numbers.step > 0 || settings.contains("step"))) {
      throw Mistake(entry->key.span,
                    fmt::format("'{}' cannot go with '{}'", key,
                                key == "round" && !form.is_whole ? "step" : form.name),
                    key == "step" ? "'round' gives multiples of a number" : "remove it");
    }
    (is_step ? numbers.step : numbers.round) = read_spacing(*entry, form);
    if (is_step && numbers.count() == 1) {
      throw Mistake(entry->value.span, "this step is wider than the range",
                    "the values are the first number, and that plus each multiple of the step");
    }
  }
  return numbers;
}

std::vector<python::Value> read_choices(const yaml::Node& node, ParamSpec& param,
                                        Diagnostics& diagnostics) {
  ParamSpec list{.name = param.name, .span = param.span, .form = ParamSpec::Form::kList};
  for (const yaml::Node& item : one_or_many(node)) list.values.push_back(Literal::read(item));
  if (node.is_scalar()) list.form = ParamSpec::Form::kComputed;
  for (const Text* text : list.texts()) {
    if (text->references().empty()) continue;
    throw Mistake(text->span(), "a choice cannot depend on another parameter",
                  "give this parameter a 'when', or derive another from it");
  }
  if (list.values.empty() || (node.is_scalar() && list.values.front().text.is_constant()))
    throw Mistake(node.span, "'choice' takes a list", "for example: {choice: [sgd, adam]}");

  const Choices choices(list, Bindings(), "", diagnostics);
  if (choices.size() == 0) throw Mistake(node.span, "this list is empty", "give it a value");
  std::vector<python::Value> values;
  for (int64_t i = 0; i < choices.size(); ++i) values.push_back(choices[i]);
  param.values = std::move(list.values);
  return values;
}

std::vector<double> read_weights(const Settings& settings, size_t count) {
  std::vector<double> weights;
  for (const auto& [key, entry] : settings) {
    if (key != "weights")
      throw Mistake(entry->key.span, fmt::format("'{}' cannot go with 'choice'", key), "remove it");
    for (const yaml::Node& item : entry->value.items)
      weights.push_back(parse_number(item.text).value_or(0));
    const auto is_weight = [](double weight) { return weight > 0 && weight < kLargestWhole; };
    if (weights.size() == count && std::ranges::all_of(weights, is_weight)) continue;
    throw Mistake(entry->value.span,
                  fmt::format("'weights' takes {} above zero",
                              count_of(static_cast<int64_t>(count), "number")),
                  "give one for each different choice");
  }
  return weights;
}

// Numbers have an order, from which a search learns sooner.
Dimension dimension_of(const std::vector<python::Value>& choices, std::vector<double> weights) {
  std::map<double, double> weight_by_number;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (const auto number = finite_number_in(choices[i]))
      weight_by_number[*number] = weights.empty() ? 1 : weights[i];
  }
  if (weight_by_number.size() < choices.size())
    return categories(choices.size(), std::move(weights));
  Dimension levels{.law = Law::kLevels};
  for (const auto& [number, weight] : weight_by_number) {
    levels.levels.push_back(number);
    if (!weights.empty()) levels.weights.push_back(weight);
  }
  return levels;
}

}  // namespace

std::vector<std::string> random_forms() {
  std::vector<std::string> forms = {"choice"};
  for (const NumberForm& form : kNumberForms) forms.emplace_back(form.name);
  return forms;
}

std::vector<std::string> random_settings() { return {"step", "round", "weights"}; }

void read_random(const std::string& form, const yaml::Node& node, const Settings& settings,
                 ParamSpec& param, Diagnostics& diagnostics) {
  Distribution& random = param.random;
  if (form == "choice") {
    random.choices = read_choices(node, param, diagnostics);
    random.dimension = dimension_of(random.choices, read_weights(settings, random.choices.size()));
  } else {
    random.dimension =
        read_numbers(*std::ranges::find(kNumberForms, form, &NumberForm::name), node, settings);
  }
  param.form = ParamSpec::Form::kRandom;
  param.uses.emplace(kSampleAxis);
}

void add_samples(Description& description, const std::optional<Text>& samples,
                 const std::optional<Text>& seed, Diagnostics& diagnostics) {
  std::vector<ParamSpec*> random;
  const auto collect = [&](std::vector<ParamSpec>& params) {
    for (ParamSpec& param : params) {
      if (param.form == ParamSpec::Form::kRandom) random.push_back(&param);
    }
  };
  collect(description.params);
  for (StepSpec& step : description.steps) collect(step.params);
  if (random.empty()) {
    if (!samples || description.search) return;
    diagnostics.warning(samples->span(), "'samples' does nothing, since no parameter is random")
        .hint("make one {uniform: [a, b]} or {choice: [a, b]}; 'repeats' runs a task again");
    return;
  }

  ParamSpec axis{.name = std::string(kSampleAxis), .span = random.front()->span};
  attempt(diagnostics, [&] {
    if (!samples) {
      throw Mistake(axis.span, "a random parameter needs 'samples'",
                    "say how many to draw at the top of the file, as in 'samples: 20'");
    }
    const int64_t number =
        seed ? read_count(*seed, seed->source(), "random_seed", 0, INT64_MAX) : 0;
    for (ParamSpec* param : random) param->random.seed = number;
    if (samples->is_constant()) read_count(*samples, samples->source(), "samples", 1, INT64_MAX);
    axis.span = samples->span();
    axis.form = ParamSpec::Form::kRange;
    axis.values = {Literal::of(Text::verbatim("0", axis.span)), Literal::of(*samples)};
  });
  description.params.insert(description.params.begin(), std::move(axis));
}

}  // namespace muster::native

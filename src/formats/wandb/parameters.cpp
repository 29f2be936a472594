#include "formats/wandb/parameters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "base/strings.h"
#include "formats/native/nodes.h"
#include "formats/wandb/values.h"

namespace muster::wandb {
namespace {

using native::find_setting;
using python::Value;
using Keys = std::vector<std::string>;

constexpr double kMostInGrid = 1e9;

// What a distribution's two numbers are.
enum class Numbers { kBounds, kLogarithms, kNegatedLogarithms, kMoments, kShapes };

struct Law {
  std::string_view name;
  std::string_view form;
  Numbers numbers;
  bool has_q_variant;
};

constexpr std::array<Law, 9> kLaws = {{
    {"uniform", "uniform", Numbers::kBounds, true},
    {"int_uniform", "int_uniform", Numbers::kBounds, false},
    {"log_uniform_values", "log_uniform", Numbers::kBounds, true},
    {"inv_log_uniform_values", "log_uniform", Numbers::kBounds, false},
    {"log_uniform", "log_uniform", Numbers::kLogarithms, true},
    {"inv_log_uniform", "log_uniform", Numbers::kNegatedLogarithms, false},
    {"normal", "normal", Numbers::kMoments, true},
    {"log_normal", "log_normal", Numbers::kMoments, true},
    {"beta", "beta", Numbers::kShapes, true},
}};

Keys distribution_names() {
  Keys names = {"constant", "categorical", "categorical_w_probabilities"};
  for (const Law& law : kLaws) {
    names.emplace_back(law.name);
    if (law.has_q_variant) names.push_back(fmt::format("q_{}", law.name));
  }
  return names;
}

class ParameterReader {
 public:
  ParameterReader(const yaml::Node& node, Parameter& parameter, Method method,
                  Diagnostics& diagnostics)
      : node_(node), parameter_(parameter), method_(method), diagnostics_(diagnostics) {}

  void read() {
    const std::string distribution = distribution_name();
    if (distribution == "constant") {
      allow({"value"}, distribution);
      parameter_.values = {value_in(required("value"))};
    } else if (distribution.starts_with("categorical")) {
      allow({"values", "probabilities"}, distribution);
      read_values();
    } else {
      read_distribution(distribution);
    }
    if (method_ == Method::kGrid) put_on_grid(distribution);
  }

 private:
  const yaml::Node& required(std::string_view key) const {
    if (const yaml::Node* value = find_setting(node_, key)) return *value;
    throw Mistake(parameter_.span, fmt::format("'{}' has no '{}'", parameter_.path.back(), key),
                  "a parameter has 'value', or 'values', or 'min' and 'max', or a 'distribution'");
  }

  double number(std::string_view key, std::optional<double> usual = std::nullopt) const {
    return usual && find_setting(node_, key) == nullptr ? *usual : number_in(required(key), key);
  }

  // A key that W&B would pass over is a mistake that changes the values.
  void allow(Keys keys, const std::string& distribution) const {
    keys.emplace_back("distribution");
    for (const yaml::Entry& entry : node_.entries)
      native::known_key(entry.key, keys, fmt::format("setting of a {} parameter", distribution));
  }

  std::string distribution_name() const {
    if (const yaml::Node* name = find_setting(node_, "distribution"))
      return native::known_key(*name, distribution_names(), "distribution");
    if (find_setting(node_, "value") != nullptr) return "constant";
    if (find_setting(node_, "values") != nullptr) return "categorical";
    const bool are_whole = value_in(required("min")).type() == Value::Type::kInt &&
                           value_in(required("max")).type() == Value::Type::kInt;
    return are_whole ? "int_uniform" : "uniform";
  }

  std::vector<double> probabilities_of(size_t count) const {
    const yaml::Node* listed = find_setting(node_, "probabilities");
    if (listed == nullptr) return std::vector<double>(count, 1);
    std::vector<double> shares;
    for (const yaml::Node& item : listed->items) shares.push_back(number_in(item, "probabilities"));
    if (method_ == Method::kGrid)
      throw Mistake(listed->span, "a grid has no probabilities",
                    "it runs every value; remove them");
    if (shares.size() == count && std::ranges::min(shares) >= 0 &&
        std::abs(std::reduce(shares.begin(), shares.end()) - 1) < 1e-5)
      return shares;
    throw Mistake(listed->span,
                  fmt::format("'probabilities' takes {} that add up to 1",
                              count_of(static_cast<int64_t>(count), "number")),
                  "give one for each of the values");
  }

  // A value that is listed twice is drawn twice as often.
  void read_values() {
    const yaml::Node& list = required("values");
    if (!list.is_list() || list.items.empty())
      throw Mistake(list.span, "'values' takes a list", "for one value, write 'value'");
    const std::vector<double> shares = probabilities_of(list.items.size());
    std::vector<double>& weights = parameter_.weights;
    std::map<std::string, size_t> places;
    for (size_t i = 0; i < shares.size(); ++i) {
      if (shares[i] == 0) continue;
      const Value value = value_in(list.items[i]);
      const bool is_real = value.type() == Value::Type::kFloat;
      const auto [place, is_new] = places.try_emplace(
          is_real ? fmt::format("{}", value.as_float()) : value.repr(), weights.size());
      if (is_new) parameter_.values.push_back(value);
      (is_new ? weights.emplace_back() : weights[place->second]) += shares[i];
    }
    if (std::ranges::min(weights) == std::ranges::max(weights)) weights.clear();
  }

  void read_distribution(const std::string& distribution) {
    const bool is_rounded = distribution.starts_with("q_");
    const Law& law = *std::ranges::find(kLaws, distribution.substr(is_rounded ? 2 : 0), &Law::name);
    Keys keys = law.numbers == Numbers::kMoments  ? Keys{"mu", "sigma"}
                : law.numbers == Numbers::kShapes ? Keys{"a", "b"}
                                                  : Keys{"min", "max"};
    const bool has_bounds = keys[0] == "min";
    if (is_rounded) keys.emplace_back("q");
    allow(keys, distribution);

    parameter_.form = law.form;
    parameter_.low = has_bounds ? number("min") : number(keys[0], keys[0] == "mu" ? 0 : 1);
    parameter_.high = has_bounds ? number("max") : number(keys[1], 1);
    parameter_.round = is_rounded ? number("q", 1) : 0;
    if (is_rounded && parameter_.round <= 0)
      throw Mistake(required("q").span, "'q' must be above zero", "values are multiples of it");
    if (has_bounds) read_bounds(law, distribution);
  }

  void read_bounds(const Law& law, const std::string& distribution) {
    double& low = parameter_.low;
    double& high = parameter_.high;
    if (low >= high) {
      throw Mistake(required("min").span, "'min' must be less than 'max'",
                    "for one value, write 'value'");
    }
    if (law.numbers == Numbers::kBounds) {
      if (law.form != "log_uniform" || low > 0) return;
      throw Mistake(required("min").span,
                    fmt::format("'{}' takes a 'min' above zero", distribution),
                    "write the values themselves and not their exponents, as in 1e-5");
    }
    std::tie(low, high) = law.numbers == Numbers::kLogarithms
                              ? std::pair(std::exp(low), std::exp(high))
                              : std::pair(std::exp(-high), std::exp(-low));
    diagnostics_
        .warning(required("distribution").span,
                 "the bounds of '{}' are logarithms, so its values lie between {:.3g} and {:.3g}",
                 distribution, low, high)
        .hint(fmt::format("if 'min' and 'max' are meant as the values, write {}_values",
                          distribution));
  }

  // There, q_uniform counts from `min`, and stops before `max`.
  void put_on_grid(const std::string& distribution) {
    Parameter& parameter = parameter_;
    parameter.count = std::ssize(parameter.values);
    if (parameter.count > 0) return;
    const double width = parameter.high - parameter.low;
    const bool is_whole = distribution == "int_uniform";
    const double count = is_whole ? width + 1 : std::ceil(width / parameter.round);
    if ((!is_whole && distribution != "q_uniform") || count > kMostInGrid) {
      throw Mistake(parameter.span,
                    fmt::format("'{}' has too many values for a grid", parameter.path.back()),
                    "list its 'values', or change 'method' to random or bayes");
    }
    parameter.count = std::max<int64_t>(static_cast<int64_t>(count), 1);
    if (is_whole) return;
    if (parameter.count == 1) parameter.values = {value_in(required("min"))};
    parameter.step = std::exchange(parameter.round, 0);
    parameter.high = parameter.low + (count - 0.75) * parameter.step;
  }

  const yaml::Node& node_;
  Parameter& parameter_;
  Method method_;
  Diagnostics& diagnostics_;
};

void read_group(const yaml::Node& group, const std::vector<std::string>& path, Method method,
                std::vector<Parameter>& parameters, Diagnostics& diagnostics) {
  if (native::entries_of(group, "'parameters'", "lr: {values: [0.1, 0.01]}").empty())
    throw Mistake(group.span, "'parameters' is empty",
                  "add one, such as lr: {values: [0.1, 0.01]}");
  for (const yaml::Entry& entry : group.entries) {
    Parameter parameter{.path = path, .span = entry.key.span};
    parameter.path.push_back(entry.key.text);
    attempt(diagnostics, [&] {
      if (!entry.value.is_map() || entry.key.text.find('\0') != kNowhere) {
        throw Mistake(entry.key.span,
                      fmt::format("'{}' does not say which values it takes", entry.key.text),
                      "write 'value: 3' under it, or 'values: [1, 2]', or 'min' and 'max'");
      }
      if (const yaml::Node* inner = find_setting(entry.value, "parameters"))
        return read_group(*inner, parameter.path, method, parameters, diagnostics);
      ParameterReader(entry.value, parameter, method, diagnostics).read();
      parameters.push_back(std::move(parameter));
    });
  }
}

}  // namespace

std::vector<Parameter> read_parameters(const yaml::Node& node, Method method,
                                       Diagnostics& diagnostics) {
  std::vector<Parameter> parameters;
  attempt(diagnostics, [&] { read_group(node, {}, method, parameters, diagnostics); });
  std::ranges::sort(parameters, {}, &Parameter::path);
  return parameters;
}

}  // namespace muster::wandb

#include "search/trials/rule.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "text/fields.h"

namespace muster::search {
namespace {

void write_numbers(FieldWriter& line, std::string_view name, const std::vector<double>& numbers) {
  for (const double number : numbers) line.text(name, fmt::format("{}", number));
}

std::vector<double> read_numbers(const FieldReader& line, std::string_view name) {
  std::vector<double> numbers;
  for (const std::string& text : line.texts(name))
    numbers.push_back(parse_number(text).value_or(0));
  return numbers;
}

std::string encode_param(const SearchedParam& param) {
  const Dimension& dimension = param.dimension;
  FieldWriter line("param");
  line.text("name", param.name).integer("law", static_cast<int>(dimension.law));
  line.integer("log", dimension.is_logarithmic ? 1 : 0);
  write_numbers(line, "low", {dimension.low});
  write_numbers(line, "high", {dimension.high});
  write_numbers(line, "step", {dimension.step});
  write_numbers(line, "round", {dimension.round});
  write_numbers(line, "level", dimension.levels);
  write_numbers(line, "weight", dimension.weights);
  return line.line();
}

SearchedParam decode_param(const FieldReader& line) {
  const auto number = [&](std::string_view name) {
    return parse_number(line.text(name)).value_or(0);
  };
  Dimension dimension{.law = line.get<Dimension::Law>("law"),
                      .low = number("low"),
                      .high = number("high"),
                      .is_logarithmic = line.integer("log") == 1,
                      .step = number("step"),
                      .round = number("round"),
                      .levels = read_numbers(line, "level"),
                      .weights = read_numbers(line, "weight")};
  // The run may be someone else's, and damaged.
  if (dimension.has_levels() && dimension.levels.empty()) dimension.levels = {0};
  if (dimension.weights.size() != dimension.levels.size()) dimension.weights.clear();
  return {line.text("name"), std::move(dimension)};
}

}  // namespace

Params Rule::split_of(const Params& task) const { return task.only(split_by); }

Params Rule::setting_of(const Params& task) const {
  std::vector<std::string> names;
  std::ranges::transform(params, std::back_inserter(names), &SearchedParam::name);
  return task.only(names);
}

std::optional<Key> Rule::seed_of(const Params& task) const {
  std::vector<std::string> names;
  for (const Param& param : task.all()) {
    if (param.role == Param::Role::kVaried && std::ranges::count(split_by, param.root()) == 0 &&
        std::ranges::count(params, param.root(), &SearchedParam::name) == 0)
      names.emplace_back(param.root());
  }
  return names.empty() ? std::nullopt : std::optional(projection(task, names));
}

std::vector<std::string> encode(const Rule& rule) {
  FieldWriter line("search");
  line.integer("method", static_cast<int>(rule.method)).text("metric", rule.metric);
  line.text("goal", name_of(rule.goal)).integer("samples", rule.samples);
  if (rule.target) write_numbers(line, "target", {*rule.target});
  for (const std::string& name : rule.split_by) line.text("split_by", name);
  for (const std::string& name : rule.repeats) line.text("repeat", name);
  for (const std::string& name : rule.steps) line.text("step", name);
  line.text("writer", rule.writer);
  for (const Key& key : rule.used_up) line.text("used_up", key.hex());

  std::vector<std::string> lines = {line.line()};
  std::ranges::transform(rule.params, std::back_inserter(lines), encode_param);
  return lines;
}

std::optional<Rule> decode_rule(std::span<const std::string> lines) {
  if (lines.empty()) return std::nullopt;
  const FieldReader line(lines.front());
  Rule rule{.method = line.get<Rule::Method>("method"),
            .metric = line.text("metric"),
            .goal = line.text("goal") == "min" ? Goal::kMin : Goal::kMax,
            .target = parse_number(line.text("target")),
            .samples = line.get<int64_t>("samples"),
            .split_by = line.texts("split_by"),
            .repeats = line.texts("repeat"),
            .steps = line.texts("step"),
            .writer = line.text("writer")};
  if (rule.steps.empty()) return std::nullopt;
  for (const std::string& key : line.texts("used_up")) rule.used_up.insert(Key::from_hex(key));
  for (const std::string& param : lines.subspan(1))
    rule.params.push_back(decode_param(FieldReader(param)));
  return rule;
}

std::optional<int64_t> trial_number_in(const Params& task) {
  const auto number = task.find(kTrialParam);
  return number ? parse_integer(number->text) : std::nullopt;
}

}  // namespace muster::search

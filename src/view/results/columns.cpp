#include "view/results/columns.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "text/json.h"
#include "text/python/expression.h"

namespace muster {
namespace {

using python::Value;
using Source = ResultColumn::Source;
using Inputs = std::map<std::string, size_t, std::less<>>;

class RowScope : public python::Scope {
 public:
  RowScope(const Inputs& inputs, const ResultRow& row) : inputs_(inputs), row_(row) {}

  std::optional<Value> find(std::string_view name) const override {
    const auto input = inputs_.find(name);
    if (input == inputs_.end()) return std::nullopt;
    const ResultValue& value = row_[input->second];
    if (const auto* text = text_if_any(value)) return Value::from_plain(*text);
    const auto number = number_in(value);
    return number ? Value::real(*number) : Value();
  }

 private:
  const Inputs& inputs_;
  const ResultRow& row_;
};

class Definition {
 public:
  Definition(std::string_view key, const std::string& text, bool is_given)
      : option_(fmt::format("--{} '{}'", key, text)), key_(key), is_given_(is_given) {}

  std::optional<size_t> add_to(Results& results, const std::string& name,
                               const std::string& formula) {
    const python::Expression expression = parse(formula);
    ResultColumn column{.name = name, .source = Source::kParam};
    for (const python::Reference& reference : expression.references()) {
      const std::string& input = reference.path;
      const Places places = results.look_up(input, key_, is_given_);
      if (places.empty()) return std::nullopt;
      inputs_[input] = places.front();
      const ResultColumn& used = results.columns[places.front()];
      column.inputs.push_back(places.front());
      column.inputs.insert(column.inputs.end(), used.inputs.begin(), used.inputs.end());
      if (used.source != Source::kParam) column.source = Source::kMetric;
    }
    const size_t place = results.columns.size();
    for (ResultRow& row : results.rows) row.set(place, evaluate(expression, row, column.source));
    if (is_given_ && !has_worked_ && failure_) throw UsageError(*failure_);
    results.columns.push_back(std::move(column));
    return place;
  }

 private:
  python::Expression parse(const std::string& formula) const {
    try {
      return python::Expression::parse(formula);
    } catch (const TextError& error) {
      throw UsageError(fmt::format("{}: {}", option_, error.what()), error.hint());
    }
  }

  // A row for which the formula fails, as by a division by zero, lacks the value.
  ResultValue evaluate(const python::Expression& expression, const ResultRow& row, Source source) {
    bool is_complete = true;
    for (const auto& [name, place] : inputs_) {
      if (!row.has(place)) return {};
      is_complete &= !std::holds_alternative<Missing>(row[place]);
    }
    if (!is_complete) return Missing();
    try {
      const Value value = expression.evaluate(RowScope(inputs_, row));
      has_worked_ = true;
      const auto number = value.number();
      if (number && source == Source::kMetric) return *number;
      return number && std::isfinite(*number) ? json_number(*number) : value.text();
    } catch (const TextError& error) {
      failure_.emplace(fmt::format("{}: {}", option_, error.what()), error.hint());
      return Missing();
    }
  }

  std::string option_;
  std::string_view key_;
  bool is_given_;
  Inputs inputs_;
  bool has_worked_ = false;
  std::optional<UsageError> failure_;
};

std::pair<std::string, std::string> assignment_in(std::string_view key, const std::string& text,
                                                  std::string_view example) {
  if (auto assignment = split_assignment(text)) return std::move(*assignment);
  throw UsageError(fmt::format("--{} cannot be '{}'", key, text),
                   fmt::format("write it as in --{} {}", key, example));
}

}  // namespace

Places listed_columns(const Results& results, const ResultOptions& options, std::string_view key) {
  Places places;
  for (const std::string& name : options.list(key)) {
    for (const size_t place : results.look_up(name, key, options.is_given(key, name))) {
      if (std::ranges::count(places, place) == 0) places.push_back(place);
    }
  }
  return places;
}

Places group_keys(const Results& results, const ResultOptions& options) {
  Places keys = listed_columns(results, options, "group-by");
  const auto run = results.run_column();
  if (run && !options.has("merge-runs") && std::ranges::count(keys, *run) == 0)
    keys.insert(keys.begin(), *run);
  return keys;
}

std::vector<std::pair<size_t, bool>> sort_keys(const Results& results,
                                               const ResultOptions& options) {
  std::vector<std::pair<size_t, bool>> keys;
  for (const std::string& key : options.list("sort")) {
    const bool descends = key.starts_with('-');
    const std::string name = key.substr(descends ? 1 : 0);
    const Places places = results.look_up(name, "sort", options.is_given("sort", key));
    if (!places.empty()) keys.emplace_back(places.front(), descends);
  }
  return keys;
}

std::optional<size_t> best_column(const Results& results, const ResultOptions& options) {
  const Places best = listed_columns(results, options, "best");
  if (options.list("best").size() > 1) {
    throw UsageError("--best takes one column", "--derive can combine several into one");
  }
  if (options.has("per") && !options.has("best")) {
    throw UsageError("--per goes with --best", "for example: --best loss --per model");
  }
  return best.empty() ? std::nullopt : std::optional(best.front());
}

std::optional<size_t> define_column(Results& results, const ResultOptions& options,
                                    std::string_view key, const std::string& text) {
  if (const Places places = results.find(text); !places.empty()) return places.front();
  const auto [name, formula] = split_assignment(text).value_or(std::pair(text, text));
  const auto place =
      Definition(key, text, options.is_given(key, text)).add_to(results, name, formula);
  if (place) results.columns[*place].is_hidden = true;
  return place;
}

void complete_columns(Results& results, const ResultOptions& options) {
  for (const std::string& text : options.all("derive")) {
    const auto [name, formula] = assignment_in("derive", text, "speed=n/seconds");
    if (std::ranges::count(results.columns, name, &ResultColumn::name) > 0) {
      throw UsageError(fmt::format("there is a column '{}' already", name),
                       "give the derived one another name");
    }
    Definition("derive", text, options.is_given("derive", text)).add_to(results, name, formula);
  }
  for (const std::string_view key : {"unit", "goal"}) {
    for (const std::string& text : key == "unit" ? options.all(key) : options.list(key)) {
      const auto [name, value] = assignment_in(key, text, key == "unit" ? "time=s" : "top1=max");
      if (key == "goal" && value != "min" && value != "max") {
        throw UsageError(fmt::format("'{}' is not a goal", value), "write min or max");
      }
      for (const size_t place : results.look_up(name, key, options.is_given(key, text))) {
        ResultColumn& column = results.columns[place];
        for (size_t step = 0; step < results.steps.size(); ++step) {
          (key == "unit" ? column.mixed_units : column.mixed_goals).erase(step);
          if (key == "unit") column.units[step] = value;
          if (key == "goal") column.goals[step] = value == "max" ? Goal::kMax : Goal::kMin;
        }
      }
    }
  }
}

}  // namespace muster

#include "view/results/column_types.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "text/json.h"
#include "text/python/value.h"

namespace muster {
namespace {

// A data frame with a gap in a column holds its integers as floats.
constexpr double kFirstInexactInteger = 0x1p53;

bool has_leading_zero(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  return number.size() > 1 && number[0] == '0' && is_digit(number[1]);
}

ColumnType common_type(ColumnType a, ColumnType b) {
  if (a == b) return a;
  return std::max(a, b) == ColumnType::kFloat ? ColumnType::kFloat : ColumnType::kText;
}

// A formula may give text, which a reader must not convert.
bool is_measurement(const Results& results, size_t place) {
  const ResultColumn& column = results.columns[place];
  const auto has_text = [&](const ResultRow& row) {
    return std::holds_alternative<SharedText>(row[place]);
  };
  using enum ResultColumn::Statistic;
  return column.statistic != kCount && column.statistic != kValues &&
         (column.source == ResultColumn::Source::kMetric || column.statistic != kNone ||
          place == Results::kSeconds) &&
         std::ranges::none_of(results.rows, has_text);
}

void write_type(JsonWriter& json, std::string_view name, ColumnType type,
                const std::set<std::string>& nulls = {}) {
  constexpr std::array kNames = {"integer", "float", "boolean", "text"};
  json.key(name).begin_object().key("type").string(kNames.at(static_cast<size_t>(type)));
  json.key("nulls").begin_array();
  for (const std::string& text : nulls) json.string(text);
  json.end_array().end_object();
}

}  // namespace

void ParamType::add(std::string_view text, Param::Form form) {
  using Type = python::Value::Type;
  const python::Value value = python::Value::from_plain(text);
  const bool is_computed_null = text == "None" && form == Param::Form::kComposite;
  if (is_computed_null || (value.is_none() && form == Param::Form::kPlain)) {
    nulls_.emplace(text);
    return;
  }
  if (value.is_none() || text == "None") quoted_nulls_.emplace(text);
  if (type_ == ColumnType::kText) return;

  ColumnType type = ColumnType::kText;
  if (form == Param::Form::kPlain && value.is_number()) {
    type = value.type() == Type::kBool
               ? ColumnType::kBoolean
               : type_of_number(text, value.as_float(), value.type() == Type::kInt);
  }
  type_ = common_type(type_.value_or(type), type);
}

ColumnType ParamType::type_of_number(std::string_view text, double number, bool is_whole) {
  if (has_leading_zero(text) || (is_whole && std::abs(number) >= kFirstInexactInteger))
    return ColumnType::kText;
  // 3.1 and 3.10 may be versions, and 1 and 1.0 a count and a share. 1e-3 can only mean 0.001.
  const size_t exponent = text.find_first_of("eE");
  if (exponent == std::string_view::npos) {
    if (spellings_.try_emplace(number, text).first->second != text) return ColumnType::kText;
  } else if (number == 0 && text.find_first_of("123456789") < exponent) {
    return ColumnType::kText;  // Too small for a float.
  }
  return is_whole ? ColumnType::kInteger : ColumnType::kFloat;
}

std::set<std::string> ParamType::nulls() const {
  std::set<std::string> nulls = nulls_;
  for (const std::string& text : quoted_nulls_) nulls.erase(text);
  return nulls;
}

void ColumnTypes::add(const TaskRecord& task) {
  for (const Params* params : {&task.picked, &task.params}) {
    for (const Param& param : params->all())
      params_[std::string(param.name)].add(param.text, param.form);
  }
}

std::optional<ParamType> ColumnTypes::type_of(const Results& results, size_t place) const {
  const ResultColumn& column = results.columns[place];
  if (column.source != ResultColumn::Source::kParam) return std::nullopt;
  const std::string name = column.name.substr(0, column.name.find('['));  // As in a pivot's cell.
  if (const auto known = params_.find(name); known != params_.end()) return known->second;
  if (name == kSideColumn) return std::nullopt;
  ParamType derived;
  for (const ResultRow& row : results.rows) {
    if (const auto* text = text_if_any(row[place])) derived.add(*text);
  }
  return derived;
}

std::string ColumnTypes::json_of(const Results& results, const Places& columns,
                                 std::span<const std::string> measured) const {
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  for (const size_t place : columns) {
    const std::string& name = results.columns[place].name;
    if (const auto param = type_of(results, place)) {
      write_type(json, name, param->type(), param->nulls());
    } else if (is_measurement(results, place)) {
      write_type(json, name, ColumnType::kFloat);
    }
  }
  for (const std::string& name : measured) write_type(json, name, ColumnType::kFloat);
  json.end_object();
  return out;
}

}  // namespace muster

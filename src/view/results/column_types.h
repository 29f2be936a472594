// Which columns of results hold numbers, for programs that read the JSON, where parameters are
// text.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "view/results/results.h"

namespace muster {

enum class ColumnType { kInteger, kFloat, kBoolean, kText };

// The type that all values of one parameter can take without losing what tells them apart.
class ParamType {
 public:
  void add(std::string_view text, Param::Form form = Param::Form::kPlain);

  ColumnType type() const { return type_.value_or(ColumnType::kText); }
  std::set<std::string> nulls() const;  // The texts that stand for no value.

 private:
  ColumnType type_of_number(std::string_view text, double number, bool is_whole);

  std::optional<ColumnType> type_;  // Empty while all values are null.
  std::set<std::string> nulls_;
  std::set<std::string> quoted_nulls_;
  std::unordered_map<double, std::string> spellings_;
};

class ColumnTypes {
 public:
  // Give it every task, selected or not, so that a type does not depend on the selection.
  void add(const TaskRecord& task);

  // {NAME: {"type", "nulls"}} for the parameters and the measurements among `columns`, and for
  // `measured`, which the rows have besides.
  std::string json_of(const Results& results, const Places& columns,
                      std::span<const std::string> measured = {}) const;

 private:
  std::optional<ParamType> type_of(const Results& results, size_t place) const;

  std::map<std::string, ParamType, std::less<>> params_;
};

}  // namespace muster

#include "view/results/order.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/digest.h"
#include "base/strings.h"
#include "view/results/groups.h"
#include "view/results/options.h"

namespace muster {
namespace {

// The rows that have one value.
struct RowsOfValue {
  enum class Kind { kNumber, kListed, kOther };

  Kind kind = Kind::kOther;
  double number = 0;  // The value, or its place in the list.
  Rows rows;
};

RowsOfValue ranked(Rows rows, const ResultColumn& column, size_t place) {
  using enum RowsOfValue::Kind;
  const ResultValue& value = (*rows.front())[place];
  const auto word = std::ranges::find(column.listed, digest(text_in(value)));
  if (word != column.listed.end())
    return {kListed, static_cast<double>(word - column.listed.begin()), std::move(rows)};
  const double number = number_in(value).value_or(NAN);
  return {std::isnan(number) ? kOther : kNumber, std::isnan(number) ? 0 : number, std::move(rows)};
}

Places default_keys(const Results& results, size_t step) {
  const auto identity = results.identities.find(step);
  Places keys = identity != results.identities.end() ? identity->second : Places();
  // A map goes by its name, wherever that stands among its fields.
  std::stable_partition(keys.begin(), keys.end(), [&](size_t key) {
    return results.columns[key].role == Param::Role::kVaried;
  });
  std::stable_partition(keys.begin(), keys.end(),
                        [&](size_t key) { return results.columns[key].name == kTrialParam; });
  if (const auto run = results.run_column()) keys.insert(keys.begin(), *run);
  return keys;
}

// A follower's checkpoints stay as they came, since a name such as "last" says nothing of that.
Rows tasks_in_order(const Results& results, size_t step) {
  const auto is_of_checkpoint = [&](size_t key) {
    const std::string& name = results.columns[key].name;
    return name == "file" || name.starts_with("file.");
  };
  Places keys = default_keys(results, step);
  const auto file = std::ranges::find_if(keys, is_of_checkpoint);
  const auto own = std::stable_partition(file, keys.end(), is_of_checkpoint);
  Rows rows = in_order(results, rows_of(results, step), {keys.begin(), file});
  if (file == own) return rows;
  const std::vector<Rows> checkpoints = group_rows(rows, {keys.begin(), own});
  rows.clear();
  for (const Rows& tasks : checkpoints)
    std::ranges::copy(in_order(results, tasks, {own, keys.end()}), std::back_inserter(rows));
  return rows;
}

}  // namespace

void take_listed_orders(Results& results, const std::vector<std::string>& defaults) {
  ResultOptions options;
  options.add_defaults(defaults);
  for (const std::string& order : options.all("order")) {
    const size_t equals = order.rfind('=');
    const auto column =
        std::ranges::find(results.columns, order.substr(0, equals), &ResultColumn::name);
    if (column == results.columns.end()) continue;
    for (const std::string_view word : split(std::string_view(order).substr(equals + 1), ' '))
      column->listed.push_back(std::strtoull(std::string(word).c_str(), nullptr, 16));
  }
}

// A stable pass for each column, from the last. So each distinct value is read only once.
Rows in_order(const Results& results, Rows rows, const Places& columns) {
  for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
    std::vector<RowsOfValue> values;
    for (Rows& group : group_rows(rows, {*column}))
      values.push_back(ranked(std::move(group), results.columns[*column], *column));
    std::ranges::stable_sort(values, [&](const RowsOfValue& a, const RowsOfValue& b) {
      if (a.kind != b.kind) return a.kind < b.kind;
      if (a.kind != RowsOfValue::Kind::kOther) return a.number < b.number;
      return comes_before((*a.rows.front())[*column], (*b.rows.front())[*column]);
    });
    rows.clear();
    for (const RowsOfValue& value : values)
      rows.insert(rows.end(), value.rows.begin(), value.rows.end());
  }
  return rows;
}

void put_in_order(Results& results) {
  std::vector<ResultRow>& rows = results.rows;
  Places destinations(rows.size());
  size_t next = 0;
  for (size_t step = 0; step < results.steps.size(); ++step) {
    for (const ResultRow* row : tasks_in_order(results, step))
      destinations[row - rows.data()] = next++;
  }
  for (size_t place = 0; place < rows.size(); ++place) {
    while (destinations[place] != place) {
      const size_t other = destinations[place];
      std::swap(rows[place], rows[other]);
      std::swap(destinations[place], destinations[other]);
    }
  }
}

}  // namespace muster

#include "report/results.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/events.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;

// Numbers come before text.
struct SortValue {
  enum class Rank { kNumber, kText, kNothing };

  Rank rank = Rank::kNothing;
  double number = 0;
  std::string_view text;
};

SortValue sort_value(const ResultValue& value) {
  std::optional<double> number;
  if (const auto* text = std::get_if<std::string>(&value)) {
    number = parse_number(*text);
    if (!number || std::isnan(*number)) return {.rank = SortValue::Rank::kText, .text = *text};
  }
  if (const auto* metric = std::get_if<double>(&value)) number = *metric;
  if (const auto* flag = std::get_if<bool>(&value)) number = *flag ? 1 : 0;
  if (!number || std::isnan(*number)) return {};
  return {.rank = SortValue::Rank::kNumber, .number = *number};
}

bool comes_before(const SortValue& a, const SortValue& b, bool descending) {
  if (a.rank != b.rank) return a.rank < b.rank;
  const SortValue& low = descending ? b : a;
  const SortValue& high = descending ? a : b;
  return a.rank == SortValue::Rank::kText ? natural_less(low.text, high.text)
                                          : low.number < high.number;
}

}  // namespace

const ResultValue& ResultRow::operator[](size_t column) const {
  static const ResultValue empty;
  return column < values.size() ? values[column] : empty;
}

Results::Results(std::vector<std::string> steps)
    : steps_(std::move(steps)), columns_{{"id"},    {"step"},    {"state"},
                                         {"stale"}, {"seconds"}, {"dir"}} {}

void Results::add(const TaskView& task) {
  const TaskRecord& record = task.record;
  auto step = std::ranges::find(steps_, record.step);
  if (step == steps_.end()) step = steps_.insert(step, record.step);

  const auto duration = record.duration(os::wall_clock());
  ResultRow row{
      static_cast<size_t>(step - steps_.begin()),
      {static_cast<double>(record.id), record.step, std::string(name_of(record.progress.state)),
       record.is_stale(), duration ? ResultValue(to_seconds(*duration)) : Missing(), task.dir}};
  if (record.removed) cell(row, "removed", Source::kMuster) = true;
  for (const Param& param : record.params.all()) {
    cell(row, param.name, Source::kParam) = std::string(param.text);
  }
  for (const MetricSpec& spec : task.kind.metrics) {
    const auto value = record.metrics ? record.metrics->find(spec.name) : std::nullopt;
    cell(row, spec.name, Source::kMetric, spec.unit) = value ? ResultValue(*value) : Missing();
  }
  for (size_t figure = 0; record.outcome && figure < Usage::kNames.size(); ++figure) {
    const Usage& usage = record.outcome->usage;
    if (usage.has(figure)) cell(row, Usage::kNames[figure], Source::kUsage) = usage[figure];
  }
  rows_.push_back(std::move(row));
}

ResultValue& Results::cell(ResultRow& row, std::string_view name, Source source,
                           const std::string& unit) {
  // The user's own `id` or `stale` keeps its name, and Muster's gives way.
  const auto is_musters = [](Source of) { return of == Source::kMuster || of == Source::kUsage; };
  const bool is_ours = is_musters(source);
  size_t place = columns_.size();
  for (size_t i = 0; i < columns_.size(); ++i) {
    ResultColumn& column = columns_[i];
    if (column.name != name) continue;
    if (is_musters(column.source) == is_ours) {
      place = i;
    } else if (is_ours) {
      return cell(row, fmt::format("muster.{}", name), source);
    } else {
      column.name.insert(0, "muster.");
    }
  }
  if (place == columns_.size()) columns_.push_back({std::string(name), source});
  if (!unit.empty()) columns_[place].units.try_emplace(row.step, unit);
  if (place >= row.values.size()) row.values.resize(place + 1);
  return row.values[place];
}

void Results::sort(const std::vector<std::string>& keys) {
  std::ranges::stable_sort(rows_, {}, &ResultRow::step);
  std::vector<std::string> names;
  for (const ResultColumn& column : columns_) names.push_back(column.name);

  for (auto key = keys.rbegin(); key != keys.rend() && !rows_.empty(); ++key) {
    const bool descending = key->starts_with('-');
    const std::string name = key->substr(descending ? 1 : 0);
    const size_t column = std::ranges::find(names, name) - names.begin();
    if (column == names.size()) {
      throw UsageError(fmt::format("there is no column '{}' to sort by", name),
                       suggest(name, names));
    }
    std::ranges::stable_sort(rows_, [&](const ResultRow& a, const ResultRow& b) {
      return comes_before(sort_value(a[column]), sort_value(b[column]), descending);
    });
  }
}

std::vector<size_t> Results::column_order() const {
  std::vector<size_t> order = {kId, kStep};
  const auto add_all = [&](Source source) {
    for (size_t i = kDir + 1; i < columns_.size(); ++i) {
      if (columns_[i].source == source) order.push_back(i);
    }
  };
  add_all(Source::kParam);
  order.insert(order.end(), {kState, kStale});
  add_all(Source::kMuster);
  order.push_back(kSeconds);
  add_all(Source::kMetric);
  add_all(Source::kUsage);
  order.push_back(kDir);
  return order;
}

}  // namespace muster

#include "view/results/results.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/events.h"
#include "view/text/style.h"

namespace muster {
namespace {

using Source = ResultColumn::Source;

using FarCell = std::pair<size_t, ResultValue>;

constexpr size_t kLongestGap = 16;
constexpr size_t kMostWords = 10'000;

enum class Rank { kNumber, kText, kNothing };

Rank rank_of(const ResultValue& value, double number) {
  if (!std::isnan(number)) return Rank::kNumber;
  return std::holds_alternative<SharedText>(value) ? Rank::kText : Rank::kNothing;
}

bool is_musters(Source source) { return source == Source::kMuster || source == Source::kUsage; }

std::string hint_for(std::string_view name, const std::vector<std::string>& names) {
  return is_misspelling(name, names) ? suggest(name, names) : nearest_logged(name, names);
}

}  // namespace

std::string ResultColumn::unit_in(size_t step) const {
  const auto unit = units.find(step);
  return unit != units.end() ? unit->second : "";
}

std::optional<Goal> ResultColumn::goal_in(size_t step) const {
  if (mixed_units.contains(step) || mixed_goals.contains(step)) return std::nullopt;
  const auto goal = goals.find(step);
  return goal != goals.end() ? goal->second
                             : known_goal(subject.empty() ? name : subject, unit_in(step));
}

Goal ResultColumn::require_goal_in(size_t step, std::string_view option) const {
  if (const auto goal = goal_in(step)) return *goal;
  const std::string& metric = subject.empty() ? name : subject;
  if (mixed_units.contains(step)) {
    throw UsageError(
        fmt::format("{} cannot rank '{}', whose unit is {}", option, metric, mixed_units.at(step)),
        fmt::format("if those are the same, add --unit {}=UNIT; if not, --derive can convert them",
                    metric));
  }
  if (mixed_goals.contains(step)) {
    throw UsageError(
        fmt::format("{} cannot rank '{}', whose goal is {}", option, metric, mixed_goals.at(step)),
        fmt::format("add --goal {}=max or =min", metric));
  }
  throw UsageError(
      fmt::format("{} needs the goal of '{}': is a higher or a lower value better?", option,
                  metric),
      fmt::format("add --goal {}=max or =min, or give the metric a 'goal' in the campaign",
                  metric));
}

std::string ResultColumn::heading_in(size_t step) const {
  return units.contains(step) ? fmt::format("{} [{}]", name, unit_in(step)) : name;
}

const std::string* text_if_any(const ResultValue& value) {
  const auto* shared = std::get_if<SharedText>(&value);
  return shared != nullptr ? &shared->text() : nullptr;
}

std::optional<double> number_in(const ResultValue& value) {
  if (const auto* number = std::get_if<double>(&value)) return *number;
  if (const auto* text = text_if_any(value)) return parse_number(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  return std::nullopt;
}

std::string text_in(const ResultValue& value) {
  if (const auto* text = text_if_any(value)) return *text;
  if (const auto* number = std::get_if<double>(&value)) return format_metric(*number);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  return "";
}

bool comes_before(const ResultValue& a, const ResultValue& b, bool descending) {
  const double x = number_in(a).value_or(NAN);
  const double y = number_in(b).value_or(NAN);
  const Rank rank = rank_of(a, x);
  if (rank != rank_of(b, y)) return rank < rank_of(b, y);
  if (rank != Rank::kText) return descending ? y < x : x < y;
  return natural_less(*text_if_any(descending ? b : a), *text_if_any(descending ? a : b));
}

TaskId ResultRow::id() const {
  return static_cast<TaskId>(number_in((*this)[Results::kId]).value_or(0));
}

const ResultValue& ResultCells::operator[](size_t column) const {
  static const ResultValue empty;
  if (column < near_.size()) return near_[column];
  const auto cell = std::ranges::lower_bound(far_, column, {}, &FarCell::first);
  return cell != far_.end() && cell->first == column ? cell->second : empty;
}

void ResultCells::set(size_t column, ResultValue value) {
  if (column >= near_.size() && column < near_.size() + kLongestGap && far_.empty() && !is_settled_)
    near_.resize(column + 1);
  if (column < near_.size()) {
    near_[column] = std::move(value);
    return;
  }
  auto cell = std::ranges::lower_bound(far_, column, {}, &FarCell::first);
  if (cell == far_.end() || cell->first != column) cell = far_.emplace(cell, column, ResultValue());
  cell->second = std::move(value);
}

void ResultCells::settle() {
  is_settled_ = true;
  near_.shrink_to_fit();
  far_.shrink_to_fit();
}

SharedText Results::shared(std::string_view text) {
  const auto known = words.find(text);
  if (known != words.end()) return known->second;
  SharedText word{std::string(text)};
  if (words.size() < kMostWords) words.emplace(text, word);
  return word;
}

void Results::fill_logged() {
  for (size_t place = 0; place < columns.size(); ++place) {
    if (columns[place].logged.empty()) continue;
    std::set<size_t> steps_with_it;
    for (const ResultRow& row : rows) {
      if (row.has(place)) steps_with_it.insert(row.step);
    }
    for (ResultRow& row : rows) {
      if (!row.has(place) && steps_with_it.contains(row.step)) row.set(place, Missing());
    }
  }
}

ResultRow& Results::add(const TaskView& task) {
  const TaskRecord& record = task.record;
  auto step = std::ranges::find(steps, record.step);
  if (step == steps.end()) step = steps.insert(step, record.step);

  const auto duration = record.duration(os::wall_clock());
  ResultRow row{
      static_cast<size_t>(step - steps.begin()),
      record.progress.state,
      {static_cast<double>(record.id), shared(record.step), shared(name_of(record.progress.state)),
       record.is_stale(), duration ? ResultValue(to_seconds(*duration)) : Missing(), task.dir},
      record.is_pruned(),
      record.is_stale()};
  row.is_removed = record.removed;
  if (record.removed) row.set(column_for("removed", Source::kMuster), true);
  const Params params(record.picked.packed() + record.params.packed());
  size_t picked = record.picked.all().size();
  Places& identity = identities[row.step];
  for (const Param& param : params.all()) {
    const size_t place = column_for(param.name, Source::kParam);
    if (picked > 0) {
      --picked;
    } else if ((param.identifies() || param.name == kTrialParam) &&
               std::ranges::count(identity, place) == 0) {
      identity.push_back(place);
    }
    if (columns[place].role != Param::Role::kVaried && param.identifies()) {
      columns[place].role = param.role;
    }
    row.set(place, shared(param.text));
  }
  for (const MetricSpec& spec : task.kind.metrics) {
    const size_t place = spec.logged == spec.name ? column_for_logged(spec.name)
                                                  : column_for(spec.name, Source::kMetric);
    if (!spec.unit.empty()) columns[place].units.try_emplace(row.step, spec.unit);
    if (spec.goal) columns[place].goals[row.step] = spec.goal;
    const auto value = record.metrics ? record.metrics->find(spec.name) : std::nullopt;
    row.set(place, value ? ResultValue(*value) : Missing());
  }
  for (size_t figure = 0; takes_usage && record.outcome && figure < Usage::kNames.size();
       ++figure) {
    const Usage& usage = record.outcome->usage;
    if (usage.has(figure))
      row.set(column_for(Usage::kNames[figure], Source::kUsage), usage[figure]);
  }
  row.values.settle();
  return rows.emplace_back(std::move(row));
}

size_t Results::column_for(std::string_view name, Source source) {
  for (size_t place = 0; place < columns.size(); ++place) {
    ResultColumn& column = columns[place];
    if (column.name != name) continue;
    if (!column.logged.empty() && source != Source::kMetric) {
      column.name.insert(0, "logged.");
      continue;
    }
    if (is_musters(column.source) == is_musters(source)) return place;
    if (is_musters(source)) return column_for(fmt::format("muster.{}", name), source);
    column.name.insert(0, "muster.");
  }
  columns.push_back({std::string(name), source});
  return columns.size() - 1;
}

size_t Results::column_for_logged(const std::string& name) {
  const auto known = std::ranges::find(columns, name, &ResultColumn::logged);
  if (known != columns.end()) return known - columns.begin();
  const auto other = std::ranges::find(columns, name, &ResultColumn::name);
  if (other != columns.end() && other->source == Source::kMetric) return other - columns.begin();
  const bool is_taken =
      other != columns.end() || name == "n" || name == "failed" || name == "missing";
  columns.push_back(
      {.name = is_taken ? "logged." + name : name, .source = Source::kMetric, .logged = name});
  return columns.size() - 1;
}

Places Results::find(std::string_view name) const {
  const auto those = [&](const auto& matches) {
    Places places;
    for (size_t place = 0; place < columns.size(); ++place) {
      if (matches(columns[place])) places.push_back(place);
    }
    return places;
  };
  const std::string field = fmt::format("{}.", name);
  Places places =
      those([&](const ResultColumn& column) { return !name.empty() && column.subject == name; });
  for (const std::string& exact : {std::string(name), field + "name"}) {
    if (places.empty()) places = those([&](const auto& column) { return column.name == exact; });
  }
  if (!places.empty()) return places;
  // As an expression writes a logged name, if that leaves no doubt.
  const auto is_written_so = [&](const ResultColumn& column) {
    return column.source == Source::kMetric && column.statistic <= ResultColumn::Statistic::kMean &&
           expression_name(column.subject.empty() ? column.name : column.subject) == name;
  };
  if (const Places meant = those(is_written_so); meant.size() == 1) {
    const ResultColumn& column = columns[meant.front()];
    return column.subject.empty() ? meant : find(column.subject);
  }
  return those([&](const ResultColumn& column) { return column.name.starts_with(field); });
}

Places Results::look_up(std::string_view name, std::string_view option, bool is_given) const {
  Places places = find(name);
  if (!places.empty() || !is_given || rows.empty()) return places;
  std::vector<std::string> names;
  for (const size_t place : column_order()) {
    const ResultColumn& column = columns[place];
    if (column.statistic > ResultColumn::Statistic::kMean) continue;
    names.push_back(column.subject.empty() ? column.name : column.subject);
  }
  throw UsageError(fmt::format("there is no column '{}' for --{}", name, option),
                   hint_for(name, names));
}

std::optional<size_t> Results::run_column() const {
  const auto found = std::ranges::find(columns, kSideColumn, &ResultColumn::name);
  if (found == columns.end() || found->is_hidden) return std::nullopt;
  return found - columns.begin();
}

Rows Results::all_rows() const {
  Rows all;
  all.reserve(rows.size());
  for (const ResultRow& row : rows) all.push_back(&row);
  return all;
}

Places Results::column_order(const Rows& among) const {
  const auto rank = [&](size_t place) {
    const ResultColumn& column = columns[place];
    if (column.name == kSideColumn) return -1;
    if (place == kId || place == kStep) return 0;
    if (column.source == Source::kParam) return 1;
    if (place == kSeconds || column.subject == "seconds") return 3;
    if (place == kStale && column.statistic == ResultColumn::Statistic::kCount) return 3;
    if (place == kDir) return 6;
    return column.source == Source::kMuster ? 2 : column.source == Source::kMetric ? 4 : 5;
  };
  Places order;
  for (size_t place = 0; place < columns.size(); ++place) {
    const auto has_it = [&](const ResultRow* row) { return row->has(place); };
    if (!columns[place].is_hidden && (among.empty() || std::ranges::any_of(among, has_it))) {
      order.push_back(place);
    }
  }
  std::ranges::stable_sort(order, {}, rank);
  return order;
}

void Results::sort(const std::vector<std::pair<size_t, bool>>& keys) {
  if (keys.empty() && std::ranges::is_sorted(rows, {}, &ResultRow::step)) return;
  std::ranges::stable_sort(rows, [&](const ResultRow& a, const ResultRow& b) {
    for (const auto& [column, descending] : keys) {
      if (comes_before(a[column], b[column], descending)) return true;
      if (comes_before(b[column], a[column], descending)) return false;
    }
    return a.step < b.step;
  });
}

}  // namespace muster

#include "view/page/plotting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "view/results/order.h"

namespace muster::page {
namespace {

constexpr size_t kMostValueTicks = 9;
constexpr size_t kLongestNumber = 8;
constexpr size_t kLongestLabel = 14;
constexpr double kLogRatio = 7.9;  // 1, 2, 4, 8 is enough.

std::optional<PlotSpec> parse_plot_spec(const Results& results, const std::string& text,
                                        bool is_given) {
  const auto refuse = [&] {
    return UsageError(fmt::format("--plot cannot be '{}'", text),
                      "write a metric, or y=loss,x=lr,by=model,log=x, or curve=loss,x=epoch; "
                      "log is x, y, xy or none");
  };
  PlotSpec spec;
  int subjects = 0;
  for (const std::string_view field : split(text, ',')) {
    const auto [key, value] =
        split_assignment(field).value_or(std::pair(std::string("y"), std::string(trim(field))));
    if (key == "log") {
      if (value != "x" && value != "y" && value != "xy" && value != "none") throw refuse();
      spec.log = value;
      continue;
    }
    if (key != "y" && key != "curve" && key != "x" && key != "by") throw refuse();
    const Places places = results.look_up(value, "plot", is_given);
    if (places.empty()) return std::nullopt;
    if (key == "x" || key == "by") {
      (key == "x" ? spec.x : spec.by) = places.front();
    } else {
      spec.y = places.front();
      spec.is_curve = key == "curve";
      ++subjects;
    }
  }
  if (subjects != 1) throw refuse();
  return spec;
}

// 12 for "ckpt-12.pt".
std::optional<double> number_in_name(std::string_view name) {
  const size_t last = name.find_last_of("0123456789", name.rfind('.'));
  if (last == std::string_view::npos) return std::nullopt;
  const size_t first = name.find_last_not_of("0123456789", last) + 1;
  return parse_number(name.substr(first, last + 1 - first));
}

// "…wide…" for "configs/wide.json". Long labels are cut to fit, and might then all look the same.
void drop_shared_ends(std::vector<charts::Tick>& ticks) {
  const auto is_long = [](const charts::Tick& tick) { return tick.label.size() > kLongestLabel; };
  if (ticks.size() < 2 || std::ranges::none_of(ticks, is_long)) return;
  const std::string first = ticks.front().label;
  size_t head = 0;
  size_t tail = 0;
  const auto is_shared = [&](size_t front, size_t back) {
    return std::ranges::all_of(ticks, [&](const charts::Tick& tick) {
      return tick.label.size() > front + back && tick.label.starts_with(first.substr(0, front)) &&
             tick.label.ends_with(first.substr(first.size() - back));
    });
  };
  const auto is_joint = [&](size_t at) { return is_one_of(first[at], "/-_. "); };
  for (size_t size = 1; size < first.size() && is_shared(size, 0); ++size) {
    if (is_joint(size - 1)) head = size;
  }
  for (size_t size = 1; size < first.size() && is_shared(head, size); ++size) {
    if (is_joint(first.size() - size)) tail = size;
  }
  for (charts::Tick& tick : ticks) {
    tick.label =
        fmt::format("{}{}{}", head > 0 ? "…" : "",
                    tick.label.substr(head, tick.label.size() - head - tail), tail > 0 ? "…" : "");
  }
}

std::string key_of(const ResultValue& value) {
  const auto* number = std::get_if<double>(&value);
  if (number != nullptr) return std::isfinite(*number) ? fmt::format("{}", *number) : "";
  return text_in(value);
}

}  // namespace

void PlotSpec::apply_log(charts::LineChart& chart) const {
  if (!log) return;
  chart.x.is_log = log->starts_with('x') && !chart.x.is_categorical;
  chart.y.is_log = log->ends_with('y');
}

std::vector<PlotSpec> plot_specs(const Results& results, const ResultOptions& options) {
  std::vector<PlotSpec> specs;
  for (const std::string& text : options.all("plot")) {
    if (auto spec = parse_plot_spec(results, text, options.is_given("plot", text)))
      specs.push_back(std::move(*spec));
  }
  return specs;
}

ColumnAxis::ColumnAxis(const Results& results, const Rows& rows, size_t column)
    : column_(column), axis_{.title = results.columns[column].heading_in(rows.front()->step)} {
  const bool is_param = results.columns[column].source == ResultColumn::Source::kParam;
  const bool is_file = results.columns[column].name == "file";
  std::vector<std::string> texts;
  std::vector<double> numbers;
  for (const Rows& group : is_param && !is_file ? listed_groups(results, rows, {column})
                                                : sorted_groups(rows, {column})) {
    const std::string text = key_of((*group.front())[column]);
    if (text.empty() && !std::holds_alternative<SharedText>((*group.front())[column])) continue;
    texts.push_back(text);
    const double number = (is_file ? number_in_name(text) : parse_number(text)).value_or(NAN);
    axis_.is_categorical |=
        !std::isfinite(number) || (is_file && !numbers.empty() && number <= numbers.back());
    numbers.push_back(number);
  }
  if (axis_.is_categorical) std::iota(numbers.begin(), numbers.end(), 0);
  if (is_file && !axis_.is_categorical) axis_.title = "checkpoint";
  axis_.is_log = !axis_.is_categorical && !is_file && charts::suits_log_axis(numbers, kLogRatio);

  const auto is_short = [](const std::string& text) { return text.size() <= kLongestNumber; };
  const bool has_own_ticks =
      axis_.is_categorical || (is_param && texts.size() <= kMostValueTicks &&
                               (is_file || std::ranges::all_of(texts, is_short)));
  for (size_t i = 0; i < texts.size(); ++i) {
    places_[texts[i]] = numbers[i];
    if (!has_own_ticks) continue;
    const bool is_numbered = is_file && !axis_.is_categorical;
    axis_.ticks.push_back({numbers[i], is_numbered ? fmt::format("{}", numbers[i]) : texts[i]});
  }
  drop_shared_ends(axis_.ticks);
}

double ColumnAxis::place_of(const ResultRow& row) const {
  const auto found = places_.find(key_of(row[column_]));
  return found != places_.end() ? found->second : NAN;
}

std::vector<Rows> listed_groups(const Results& results, const Rows& rows, const Places& columns) {
  return group_rows(in_order(results, rows, columns), columns);
}

Places series_columns(const Sweep& sweep, const Rows& rows, size_t x) {
  Places columns = telling_apart(rows, {x}, sweep.axes);
  if (sweep.side && sweep.side != x) columns.push_back(*sweep.side);
  return columns;
}

std::string names_of(const Results& results, const Places& columns) {
  std::vector<std::string> names;
  for (const size_t column : columns) {
    const std::string& name = results.columns[column].name;
    names.push_back(name == kSideColumn ? "run" : name);
  }
  return join(names, ", ");
}

std::string values_of(const ResultRow& row, const Places& columns) {
  std::vector<std::string> values;
  for (const size_t column : columns) {
    const std::string text = text_in(row[column]);
    values.push_back(text.empty() ? "''" : text);
  }
  return join(values, ", ");
}

std::string title_in(const Results& results, size_t step, const std::string& title) {
  return results.steps.size() > 1 ? results.steps[step] + ": " + title : title;
}

std::string spread_note(const Results& results, const Sweep& sweep, std::string_view mark) {
  if (sweep.seeds.empty()) return "";
  return fmt::format("Means over {}; {} show the standard deviation. ",
                     names_of(results, sweep.seeds), mark);
}

std::string absence_note(const Results& results, const Rows& rows, size_t column) {
  int64_t failed = 0;
  int64_t lacking = 0;
  for (const ResultRow* row : rows) {
    failed += row->state == State::kFailed ? 1 : 0;
    const bool is_shown =
        has_succeeded(row->state) && std::isfinite(number_in((*row)[column]).value_or(NAN));
    lacking += row->state != State::kFailed && !row->is_pruned && !is_shown ? 1 : 0;
  }
  std::vector<std::string> parts;
  if (failed > 0) parts.push_back(count_of(failed, "failed task"));
  if (lacking > 0) parts.push_back(count_of(lacking, "task") + " without a final, finite value");
  return (parts.empty() ? "" : "Not shown: " + join(parts, " and ") + ". ") +
         lineage_note(results, rows);
}

std::string lineage_note(const Results& results, const Rows& rows) {
  const auto stale = std::ranges::count_if(rows, &ResultRow::is_stale);
  const auto pruned = std::ranges::count_if(rows, &ResultRow::is_pruned);
  std::string note;
  if (stale > 0) {
    note += fmt::format("{} stale, and shown only for settings that have no current one. ",
                        count_of(stale, "task is", "tasks are"));
  }
  if (pruned > 0)
    note += fmt::format("{} in no mean. ", count_of(pruned, "pruned task is", "pruned tasks are"));
  if (codes_of(results, rows).size() > 1) note += "The tasks ran different code. ";
  return note;
}

std::string choice_note(std::optional<Goal> goal, size_t most, size_t all) {
  return all <= most
             ? ""
             : fmt::format("The {} {} of {} settings. ", goal ? "best" : "first", most, all);
}

std::vector<Rows> best_groups(std::vector<Rows> groups, size_t column, std::optional<Goal> goal,
                              size_t most) {
  if (!goal) groups.resize(std::min(groups.size(), most));
  if (groups.size() <= most) return groups;
  std::vector<std::pair<std::pair<bool, double>, size_t>> ranked;  // Current groups come first.
  ranked.reserve(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    const double mean = summarise(groups[i], column).mean;
    const bool is_behind = std::isnan(mean) || counted(groups[i]).front()->is_stale;
    ranked.push_back({{is_behind, std::isnan(mean)     ? INFINITY
                                  : goal == Goal::kMin ? mean
                                                       : -mean},
                      i});
  }
  std::ranges::sort(ranked);
  ranked.resize(most);
  std::ranges::sort(ranked, {}, [](const auto& entry) { return entry.second; });
  std::vector<Rows> best;
  best.reserve(most);
  for (const auto& [mean, i] : ranked) best.push_back(std::move(groups[i]));
  return best;
}

}  // namespace muster::page

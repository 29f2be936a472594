#include <algorithm>

#include <fmt/core.h>

#include "view/charts/charts.h"
#include "view/page/sections.h"

namespace muster::page {
namespace {

constexpr size_t kMostTraces = 300;
constexpr size_t kSparkPoints = 32;
constexpr size_t kUsageBytes = 1'400'000;
constexpr std::array<const char*, 2> kSparkHeadings = {"CPU over time", "first GPU over time"};

std::string spark_of(const Samples& samples, double top) {
  std::vector<charts::Point> points;
  points.reserve(samples.size());
  for (const float value : samples) points.push_back({0, value});
  return charts::sparkline(charts::thinned(points, kSparkPoints), top);
}

// A figure that the attempt lacks is empty.
std::vector<Cell> row_of(const Attempt& attempt, const std::optional<Trace>& trace) {
  const Usage usage = attempt.outcome ? attempt.outcome->usage : Usage();
  std::vector<Cell> row = {std::to_string(attempt.task),
                           attempt.label +
                               (usage.has(Usage::kLauncher) ? " (its launcher only)" : "") +
                               (usage.has(Usage::kGpuShared) ? " (a whole shared card)" : ""),
                           seconds_text(attempt)};
  row.reserve(row.size() + kUsageColumns.size() + kSparkHeadings.size());
  for (const auto& [figure, heading, decimals] : kUsageColumns)
    row.emplace_back(usage.has(figure) ? fmt::format("{:.{}f}", usage[figure], decimals) : "");
  row.emplace_back(trace ? spark_of(trace->host.cpu, attempt.start.allocation.request.cpus) : "");
  row.emplace_back(trace && !trace->gpus.empty() ? spark_of(trace->gpus.front().util, 100) : "");
  return row;
}

FirstRows rows_of(const RunHistory& history, const TraceReader& read) {
  FirstRows rows(kUsageBytes);
  size_t traces = 0;
  history.for_each([&](const Attempt& attempt) {
    if (!attempt.is_latest) return;
    rows.offer([&] {
      const bool is_short =
          attempt.outcome && attempt.outcome->at - attempt.start.at < std::chrono::seconds(1);
      const auto trace = is_short || traces == kMostTraces ? std::nullopt : read(attempt.dir);
      if (trace) ++traces;
      return row_of(attempt, trace);
    });
  });
  return rows;
}

}  // namespace

std::string seconds_text(const Attempt& attempt) {
  if (!attempt.outcome) return "-";
  return fmt::format("{:.2f}", to_seconds(attempt.outcome->time_since(attempt.start.at)));
}

std::string usage_section(const RunHistory& history, const TraceReader& read) {
  FirstRows tasks = rows_of(history, read);
  Sheet sheet{
      "What each task used", {{"id", true}, {"task"}, {"seconds", true}}, std::move(tasks.rows)};
  for (const UsageColumn& column : kUsageColumns)
    sheet.columns.push_back({std::string(column.heading), true});
  for (const char* heading : kSparkHeadings) sheet.columns.push_back({heading});
  sheet = without_empty_columns(std::move(sheet));
  const size_t first_spark =
      std::ranges::find_first_of(sheet.columns, kSparkHeadings, {}, &Sheet::Column::heading) -
      sheet.columns.begin();
  for (std::vector<Cell>& row : sheet.rows) {
    for (Cell& cell : std::span(row).first(first_spark)) {
      if (cell.text.empty()) cell.text = "-";
    }
  }
  return table(sheet, {.bytes = kUsageBytes,
                       .command = "muster results --usage",
                       .first_html_column = first_spark,
                       .has_ids = true,
                       .further_rows = tasks.further});
}

}  // namespace muster::page

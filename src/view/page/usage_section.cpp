#include <algorithm>

#include <fmt/core.h>

#include "view/charts/charts.h"
#include "view/page/sections.h"

namespace muster::page {
namespace {

constexpr size_t kMostTraces = 300;
constexpr size_t kSparkPoints = 32;

std::string spark_of(const Samples& samples, double top) {
  std::vector<charts::Point> points;
  points.reserve(samples.size());
  for (const float value : samples) points.push_back({0, value});
  return charts::sparkline(charts::thinned(points, kSparkPoints), top);
}

// Adds columns of sparklines, and gives the place of the first.
size_t add_sparks(Sheet& sheet, const std::vector<const Attempt*>& attempts,
                  const TraceReader& read) {
  std::vector<std::string> cpu(attempts.size());
  std::vector<std::string> gpu(attempts.size());
  for (size_t i = 0, traces = 0; i < attempts.size() && traces < kMostTraces; ++i) {
    const Attempt& attempt = *attempts[i];
    const bool is_short =
        attempt.outcome && attempt.outcome->at - attempt.start.at < std::chrono::seconds(1);
    const std::optional<Trace> trace = is_short ? std::nullopt : read(attempt.dir);
    if (!trace) continue;
    ++traces;
    cpu[i] = spark_of(trace->host.cpu, attempt.start.allocation.request.cpus);
    if (!trace->gpus.empty()) gpu[i] = spark_of(trace->gpus.front().util, 100);
  }
  const size_t first = sheet.columns.size();
  for (const auto& [heading, sparks] :
       {std::pair("CPU over time", &cpu), std::pair("first GPU over time", &gpu)}) {
    if (std::ranges::all_of(*sparks, &std::string::empty)) continue;
    sheet.columns.push_back({heading});
    for (size_t i = 0; i < attempts.size(); ++i) sheet.rows[i].emplace_back((*sparks)[i]);
  }
  return first;
}

}  // namespace

std::string seconds_text(const Attempt& attempt) {
  if (!attempt.outcome) return "-";
  return fmt::format("{:.2f}", to_seconds(attempt.outcome->time_since(attempt.start.at)));
}

std::string usage_section(const RunHistory& history, const TraceReader& read) {
  std::vector<const Attempt*> attempts;
  Sheet sheet{"What each task used", {{"id", true}, {"task"}, {"seconds", true}}};
  for (const Attempt& attempt : history.attempts()) {
    if (!attempt.is_latest) continue;
    attempts.push_back(&attempt);
    const bool is_launcher = attempt.outcome && attempt.outcome->usage.has(Usage::kLauncher);
    const bool is_shared = attempt.outcome && attempt.outcome->usage.has(Usage::kGpuShared);
    sheet.rows.push_back({std::to_string(attempt.task),
                          attempt.label + (is_launcher ? " (its launcher only)" : "") +
                              (is_shared ? " (a whole shared card)" : ""),
                          seconds_text(attempt)});
  }
  for (const UsageColumn& column : kUsageColumns) {
    const auto has_it = [&](const Attempt* attempt) {
      return attempt->outcome && attempt->outcome->usage.has(column.figure);
    };
    if (std::ranges::none_of(attempts, has_it)) continue;
    sheet.columns.push_back({std::string(column.heading), true});
    for (size_t i = 0; i < attempts.size(); ++i) {
      sheet.rows[i].emplace_back(
          has_it(attempts[i])
              ? fmt::format("{:.{}f}", attempts[i]->outcome->usage[column.figure], column.decimals)
              : "-");
    }
  }
  const size_t first_spark = add_sparks(sheet, attempts, read);
  return table(sheet, {.bytes = 1'400'000,
                       .command = "muster results --usage",
                       .first_html_column = first_spark,
                       .has_ids = true});
}

}  // namespace muster::page

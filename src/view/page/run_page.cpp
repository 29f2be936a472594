#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/events.h"
#include "os/path.h"
#include "view/page/run_data.h"
#include "view/page/sections.h"
#include "view/results/provenance_report.h"
#include "view/results/sheets.h"
#include "view/results/view.h"

namespace muster::page {
namespace {

constexpr size_t kTaskTableBytes = 3'600'000;
constexpr size_t kGroupTableBytes = 800'000;
constexpr std::string_view kCurvesPlace =
    "<div class=\"curves\"><noscript>These charts need JavaScript.</noscript></div>\n";

// Steps share the room by their number of rows.
std::string tables_of(const ResultView& view, std::string_view title, size_t bytes, size_t all_rows,
                      bool are_tasks = false) {
  std::string html;
  const std::vector<std::string>& steps = view.results.steps;
  for (Sheet& sheet : sheets_of(view.results, view.columns_for_people(false))) {
    const size_t step =
        steps.size() > 1 ? std::ranges::find(steps, sheet.title) - steps.begin() : 0;
    std::vector<TaskId> tasks;
    for (const ResultRow* row : are_tasks ? rows_of(view.results, step) : Rows())
      tasks.push_back(row->id());
    sheet.title =
        sheet.title.empty() ? std::string(title) : fmt::format("{} of {}", title, sheet.title);
    html = std::move(html) +
           table(sheet, {.bytes = bytes / std::max<size_t>(all_rows, 1) * sheet.row_count(),
                         .command = "muster results",
                         .tasks = std::move(tasks)});
  }
  return html;
}

// Without --group-by, each step that has seeds is grouped by all else that it varies.
std::string group_tables(const RunContent& run, std::span<const Sweep> sweeps) {
  if (run.options.has("group-by")) {
    if (run.options.list("group-by").empty()) return "";
    const ResultView view = view_of_groups(run.results, run.options);
    return tables_of(view, "Groups", kGroupTableBytes, view.results.rows.size());
  }
  std::string html;
  for (const Sweep& sweep : sweeps) {
    if (sweep.seeds.empty()) continue;
    const ResultView view =
        view_of(grouped(run.results, sweep.rows, sweep.axes), run.options.as_defaults());
    html += tables_of(view, "Settings", kGroupTableBytes / sweeps.size(), view.results.rows.size());
  }
  return html;
}

std::string task_tables(Results results, const ResultOptions& given) {
  // With --group-by, the other options name the groups' columns.
  ResultOptions options = given.list("group-by").empty() ? given : given.as_defaults();
  options.give("group-by", {});
  const ResultView view = view_of(std::move(results), options);
  return tables_of(view, "Tasks", kTaskTableBytes, view.results.rows.size(), true);
}

std::string results_section(const std::string& groups, std::string tasks) {
  if (groups.empty()) return side_by_side(std::move(tasks));
  return paragraph(
             "Mean ± standard deviation of the n tasks that succeeded, and the 95% interval of "
             "that mean. "
             "The best value is bold.",
             "dim") +
         side_by_side(groups) + side_by_side(std::move(tasks));
}

std::string advice_section(const RunAdvice& advice) {
  std::string html;
  for (const RunAdvice::Group& group : advice.groups()) {
    html += finding_card(
        group.tasks.size() == 1
            ? fmt::format("Task {} of {}", group.tasks.front(), group.step)
            : fmt::format("{} of {} tasks of {}", group.tasks.size(), group.judged, group.step),
        group.typical);
  }
  if (html.empty()) {
    html = paragraph(advice.judged() > 0 ? fmt::format("Nothing to advise on {}.",
                                                       count_of(advice.judged(), "task"))
                                         : "No task has run for long enough to be judged.",
                     "dim");
  }
  for (size_t i = 0; i < std::min<size_t>(advice.notes.size(), 20); ++i)
    html += paragraph("Note: " + advice.notes[i], "dim");
  return html;
}

std::string charts_section(const RunContent& run, std::span<const Sweep> sweeps, Page& page) {
  Figures figures = curve_figures(run.results, sweeps, run.options, run.read_curves);
  std::ranges::move(sweep_figures(run.results, sweeps, run.options), std::back_inserter(figures));
  return page.gallery(figures);
}

std::string subtitle_of(const RunContent& run, Timestamp now) {
  const std::string& dir = run.history.run_dir();
  return (run.note.empty() ? "" : run.note + " — ") +
         (run.live ? fmt::format("{}: {}", os::short_path(dir), run.live->activity.condition)
                   : fmt::format("{}, as of {}", dir, utc_text(now)));
}

// A server gives nothing away that is outside the run.
void forget_logs_outside(RunContent& run) {
  const std::string& dir = run.history.run_dir();
  run.read_curves = kept_inside(dir, std::move(run.read_curves));
  for (TaskFailure& failure : run.task_failures) {
    if (failure.state == State::kFailed && has_log_outside(dir, failure.dir)) failure.dir.clear();
  }
}

}  // namespace

std::string finding_card(std::string_view subject, const Finding& finding) {
  const std::string prize = finding.prize_text();
  return card(finding.id,
              paragraph(fmt::format("{} {}", subject, finding.evidence)) +
                  paragraph(finding.advice) + (prize.empty() ? "" : paragraph(prize, "dim")),
              "finding");
}

std::string overlay_data(const RunContent& run) {
  return data_of(run, sweeps_of(run.results, run.options)).json;
}

Page run_page(RunContent run) {
  const Timestamp now = os::wall_clock();
  const std::vector<Sweep> sweeps = sweeps_of(run.results, run.options);
  const Scaling scaling = find_scaling(run.results, sweeps, run.options);
  const Results& results = run.results;
  if (run.live) forget_logs_outside(run);

  // For memory's sake, groups come before all else, and the table of tasks uses up the results.
  const bool is_partial = run.live && run.live->unread > 0;
  const std::string groups = is_partial ? "" : group_tables(run, sweeps);

  Page page(run.name, subtitle_of(run, now));
  RunData data = data_of(run, sweeps);
  run.overlays.insert(run.overlays.begin(), std::move(data.json));
  page.set_data("[" + join(run.overlays, ",") + "]");
  const auto add_slow = [&](std::string_view heading, const std::function<std::string()>& make) {
    page.add_section(heading, run.live ? run.live->slow_section(heading, make) : make());
  };

  page.add_section("Outcome", outcome_section(run, sweeps, now));
  page.add_section("Curves", data.has_charts ? std::string(kCurvesPlace) : "");
  if (run.live) page.add_section("Now", activity_section(run.live->activity, now));
  if (is_partial) return page;  // Means and charts of a part would mislead.
  add_slow("Search", [&] { return search_section(run, page); });
  page.add_section("Failures", failures_section(run.task_failures));
  add_slow("Scaling", [&] { return page.gallery(scaling_figures(results, sweeps, scaling)); });
  add_slow("Charts", [&] { return charts_section(run, sweeps, page); });
  const std::vector<std::string> steps = results.steps;
  page.add_section("Results",
                   results_section(groups, task_tables(std::move(run.results), run.options)));
  add_slow("Timeline", [&] { return page.gallery(timeline_figures(run.history, steps, now)); });
  add_slow("Utilisation", [&] { return usage_section(run.history, run.read_trace); });
  add_slow("Advice", [&] { return advice_section(run.advise()); });
  add_slow("Provenance", [&] { return provenance_section(run.history); });
  return page;
}

}  // namespace muster::page

#include <unistd.h>

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/results_shared.h"
#include "engine/read/run_history.h"
#include "view/results/columns.h"
#include "view/results/curve_rows.h"
#include "view/results/fitting.h"
#include "view/results/formats.h"
#include "view/results/provenance_report.h"
#include "view/results/sheets.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

void print_table(const ResultView& view, const std::string& format, bool with_usage) {
  if (format == "csv") return print_output(csv_text(view.results, view.columns_for_programs()));
  if (format == "json") return print_output(json_text(view.results, view.columns_for_programs()));
  const Style style = Style::of(STDOUT_FILENO);
  const Places all = view.columns_for_people(with_usage);
  const bool must_fit = format == "table" && style.width != SIZE_MAX && view.chosen.empty();
  const Places shown = must_fit ? fitting_columns(view.results, all, style.width) : all;
  print_output(sheets_text(sheets_of(view.results, shown), format, style));
  if (shown.size() < all.size())
    print_message(
        "more was logged than fits: choose with --columns, or see all with --format csv\n");
}

// The best of what is left is not the best of all.
void tell_of_unranked(const Results& results) {
  StateCounts others;
  int64_t pruned = 0;
  int64_t unscored = 0;
  for (const ResultRow& row : results.rows) {
    if (row.is_pruned) {
      ++pruned;
    } else if (!has_succeeded(row.state)) {
      ++others[row.state];
    } else if (row.is_unscored) {
      ++unscored;
    }
  }
  Words parts;
  if (others.total() > 0) parts.push_back(format_counts(others, {}));
  if (pruned > 0) parts.push_back(with_commas(pruned) + " pruned");
  if (unscored > 0) parts.push_back(with_commas(unscored) + " of trials without a result");
  if (std::ranges::any_of(results.rows, &ResultRow::is_stale))
    parts.emplace_back("stale tasks, where there are current ones");
  if (!parts.empty())
    print_message(fmt::format("not among the candidates: {}\n", join(parts, ", ")));
}

// Only the options that were given count, since the campaign's defaults are for its table.
void print_curves(RunView& run, const RunView::Query& query, const ResultOptions& options,
                  const std::string& format) {
  for (const char* key : {"group-by", "derive", "unit"}) {
    if (options.has(key))
      throw UsageError(fmt::format("--{} cannot go with --curves", key),
                       "--columns chooses metrics, and --where, --best and --sort tasks");
  }
  ResultLoader loader;
  loader.load(run, query, [](const TaskView&, ResultRow&) {});
  complete_columns(loader.results, options);
  const ResultView view = view_of(std::move(loader.results), options);
  const Results& results = view.results;
  Places metrics = view.columns_for_programs();
  std::erase_if(metrics, [&](size_t place) {
    return results.columns[place].source != ResultColumn::Source::kMetric;
  });

  Output output;
  CurveRows rows(results, format, output);
  for (const ResultRow& task : results.rows) {
    const std::optional<MetricReader> reader = loader.read_series(task, Tally::kAll);
    if (!reader) continue;
    std::map<std::string, SeriesView> curves;
    std::ranges::move(reader->curves(), std::inserter(curves, curves.end()));
    for (const size_t metric : metrics) {
      const SeriesView series = curves[results.series_name(metric)];
      rows.add(task, results.columns[metric].name, series.xs, series.values);
    }
  }
  rows.finish();
  if (rows.count() == 0) print_message("no selected task has a value of a metric\n");
  for (const std::string& gap : loader.caveats.sentences()) print_warning(gap);
}

// The campaign could not know what its tasks would log.
void tell_of_unknown_defaults(const Results& results, const ResultOptions& options) {
  if (!std::ranges::all_of(results.rows, has_ended, &ResultRow::state)) return;
  for (const char* key : {"columns", "sort", "group-by"}) {
    for (const std::string& name : options.list(key)) {
      try {
        if (!options.is_given(key, name) &&
            std::ranges::any_of(results.columns,
                                [](const ResultColumn& column) { return !column.logged.empty(); }))
          results.look_up(name.substr(name.starts_with('-') ? 1 : 0), key, true);
      } catch (const UsageError& error) {
        print_warning(
            fmt::format("the campaign's 'results' names '{}', which no task has logged; {}", name,
                        error.hint()));
      }
    }
  }
}

}  // namespace

Exit results_command(const Words& words) {
  Arguments arguments(
      "results", kTargetUsage,
      std::string("Prints a row for each task, with its parameters and metrics.") + kTargetHelp);
  std::optional<std::string> format_name;
  ResultFlags flags;
  bool json = false;
  bool all = false;
  bool usage = false;
  bool provenance = false;
  bool curves = false;
  arguments.option("--format", "FORMAT", format_name,
                   "table (the default), csv, json, markdown or latex");
  arguments.flag("--json", json, "The same as --format json");
  flags.add_to(arguments, {"columns", "sort", "group-by", "best", "per", "derive", "unit", "goal"});
  arguments.flag("--usage", usage, "Show in the table too what each task used");
  arguments.flag("--curves", curves, "A row for each value of each metric's series");
  arguments.flag("--provenance", provenance,
                 "Print instead, as JSON, where each attempt came from");
  arguments.flag("-a,--all", all, "Also tasks that are no longer in the campaign");
  const Target target = parse_target(arguments, words);
  if (provenance && !format_name) json = true;
  const std::string format =
      parse_format(format_name, json, {"table", "csv", "json", "markdown", "latex"});

  const auto run = open_view(target.folder);
  const RunView::Query query{.selection = target.selection, .with_removed = all};
  if (provenance) {
    if (format != "json")
      throw UsageError("--provenance prints only JSON", "'muster report' shows it to people");
    print_output(provenance_json(read_history(*run, query)));
    return Exit::kSuccess;
  }
  if (curves) {
    print_curves(*run, query, flags.over(RunRecord()), format);
    return Exit::kSuccess;
  }
  const ResultOptions options = flags.over(run->run());
  ResultLoader loader;
  loader.load(*run, query);
  complete_columns(loader.results, options);
  if (target.selection.is_everything() && options.list("group-by").empty())
    tell_of_unknown_defaults(loader.results, options);
  const bool has_tasks = !loader.results.rows.empty();
  if (options.has("best")) tell_of_unranked(loader.results);
  const ResultView view = view_of(std::move(loader.results), options);
  print_table(view, format, usage);

  if (view.results.rows.empty())
    print_message(has_tasks ? "no task has succeeded with a value of that\n"
                            : "no task is selected\n");
  for (const std::string& gap : loader.caveats.sentences()) print_warning(gap);
  return Exit::kSuccess;
}

}  // namespace muster::cli

#include <unistd.h>

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "cli/commands.h"
#include "cli/named_runs.h"
#include "text/shell.h"
#include "view/results/better_removed.h"
#include "view/results/curve_rows.h"
#include "view/results/fitting.h"
#include "view/results/formats.h"
#include "view/results/pivot_formats.h"
#include "view/results/sheets.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

using Types = std::optional<ColumnTypes>;  // With --types.

// Around the rows, this makes the JSON of --types.
void print_with_types(const std::string& columns, const std::function<void()>& print_rows) {
  print_output(R"({"columns":)" + columns + R"(,"rows":)");
  print_rows();
  print_output("}\n");
}

void print_table(const ResultView& view, const std::string& format, const Types& types,
                 bool with_usage) {
  if (types) {
    return print_with_types(types->json_of(view.results, view.columns_for_programs()),
                            [&] { print_table(view, format, {}, with_usage); });
  }
  if (format == "csv" || format == "json") {
    return print_all(std::bind_front(format == "csv" ? write_csv : write_json,
                                     std::cref(view.results), view.columns_for_programs()));
  }
  const Style style = Style::of(STDOUT_FILENO);
  const Places all = view.columns_for_people(with_usage);
  const bool must_fit = format == "table" && style.width != SIZE_MAX && view.chosen.empty();
  const Places shown = must_fit ? fitting_columns(view.results, all, style.width) : all;
  print_all(std::bind_front(write_sheets, sheets_of(view.results, shown), format, style));
  if (shown.size() < all.size())
    print_message(
        "more was logged than fits: choose with --columns, or see all with --format csv\n");
}

// The campaign's pivot gives way to options that ask for rows.
void settle_pivot(ResultOptions& options, const ResultOptions& given, bool with_usage) {
  const bool wants_tasks = given.has("group-by") && given.list("group-by").empty();
  if (!given.has("pivot") && (wants_tasks || given.has("best") || with_usage))
    options.give("pivot", {});
  if (!options.list("pivot").empty()) {
    if (with_usage)
      throw UsageError("--usage cannot go with --pivot", "name what you want of it in --columns");
    return;
  }
  for (const char* key : {"bold", "decimals", "seeds"}) {
    if (given.has(key))
      throw UsageError(fmt::format("--{} goes with --pivot", key), "for example: --pivot dataset");
  }
}

void print_pivot(const Pivot& pivot, const std::string& format, const Types& types,
                 bool side_by_side) {
  if (format == "csv" || format == "json") {
    print_table(pivot_rows(pivot), format, types, false);
  } else {
    const Style style = Style::of(STDOUT_FILENO);
    print_output(
        sheets_text(pivot_sheets(pivot, side_by_side, format == "table" ? style.width : SIZE_MAX),
                    format, style));
  }
  for (const std::string& note : pivot.notes)
    print_message(fmt::format("note: {}\n", printable(note)));
  for (const PivotTable& table : pivot.tables) {
    if (table.averaged.empty()) continue;
    print_warning(fmt::format("the cells of '{}' average over different values of {}",
                              table.groups->steps[table.step], some_of(table.averaged)),
                  "add that to --group-by, choose a value with --where, or take the best one: "
                  "--best METRIC --per ROWS in place of --group-by");
  }
}

void tell_of_better_removed(NamedRuns& runs, const ResultOptions& options) {
  constexpr size_t kMostTold = 3;
  constexpr size_t kMostIds = 10;
  if (!runs.has_removed_tasks()) return;
  std::vector<BetterRemoved> found;
  try {
    found = better_removed(runs.load(options, NamedRuns::Use::kTable, true), options);
  } catch (const std::exception& error) {
    // The options may not fit the parameters that those tasks had, and the table is right
    // regardless.
    print_message(fmt::format("note: tasks that the campaign no longer has were not ranked: {}\n",
                              printable(error.what())));
  }
  for (const auto& [sentence, run, ids] :
       std::span(found).first(std::min(found.size(), kMostTold))) {
    const std::string command = fmt::format(
        "muster results {} {}", shell_quote(runs.folder(run).shown()), fmt::join(ids, ","));
    print_message(fmt::format("note: {}; see {}--all\n", printable(runs.about(run, sentence)),
                              ids.size() <= kMostIds ? command + ", or add " : "them with "));
  }
  if (found.size() > kMostTold)
    print_message(fmt::format("and {} more of that kind\n", found.size() - kMostTold));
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
void print_curves(NamedRuns& runs, bool with_removed, const ResultOptions& options,
                  const std::string& format, const Types& types) {
  for (const char* key : {"group-by", "pivot", "derive", "unit"}) {
    if (options.has(key))
      throw UsageError(fmt::format("--{} cannot go with --curves", key),
                       "--columns chooses metrics, and --where, --best and --sort tasks");
  }
  const ResultView view =
      view_of(runs.load(options, NamedRuns::Use::kCurves, with_removed), options);
  const Results& results = view.results;
  Places metrics = view.columns_for_programs();
  std::erase_if(metrics, [&](size_t place) {
    return results.columns[place].source != ResultColumn::Source::kMetric;
  });

  Output output;
  CurveRows rows(results, format, output);
  const auto print_rows = [&] {
    for (const ResultRow& task : results.rows) {
      const std::optional<MetricReader> reader = runs.read_series(task);
      if (!reader) continue;
      std::map<std::string, SeriesView> curves;
      std::ranges::move(reader->curves(), std::inserter(curves, curves.end()));
      for (const size_t metric : metrics) {
        const SeriesView series = curves[results.series_name(metric)];
        rows.add(task, results.columns[metric].name, series.xs, series.values);
      }
    }
    rows.finish();
  };
  types ? print_with_types(rows.types_json(*types), print_rows) : print_rows();
  if (rows.count() == 0) print_message("no selected task has a value of a metric\n");
  for (const std::string& caveat : runs.caveats()) print_warning(caveat);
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
      "results", "[RUN...] [ID...] [OPTIONS]",
      std::string("Prints a row for each task, with its parameters and metrics. Several runs give\n"
                  "one table, with the column muster.run.") +
          kTargetHelp);
  std::optional<std::string> format_name;
  ResultFlags flags;
  bool json = false;
  bool with_types = false;
  bool all = false;
  bool usage = false;
  bool provenance = false;
  bool curves = false;
  bool merges_runs = false;
  arguments.option("--format", "FORMAT", format_name,
                   "table (the default), csv, json, markdown or latex");
  arguments.flag("--json", json, "The same as --format json");
  arguments.flag("--types", with_types, "JSON that also says which columns hold numbers");
  flags.add_to(arguments, {"columns", "sort", "group-by", "best", "per", "derive", "unit", "goal",
                           "pivot", "bold", "decimals", "seeds"});
  arguments.flag("--merge-runs", merges_runs,
                 "Let a group or a pivot's cell hold tasks of several runs");
  arguments.flag("--usage", usage, "Show in the table too what each task used");
  arguments.flag("--curves", curves, "A row for each value of each metric's series");
  arguments.flag("--provenance", provenance,
                 "Print instead, as JSON, where each attempt came from");
  arguments.flag("-a,--all", all, "Also tasks that are no longer in the campaign");
  const Targets targets = parse_targets(arguments, words);
  if ((provenance || with_types) && !format_name) json = true;
  const std::string format =
      parse_format(format_name, json, {"table", "csv", "json", "markdown", "latex"});
  if (provenance && format != "json")
    throw UsageError("--provenance prints only JSON", "'muster report' shows it to people");
  if (with_types && format != "json")
    throw UsageError("--types prints only JSON", "leave out --format");

  NamedRuns runs(targets);
  if (provenance) {
    const auto print_rows = [&] {
      print_all([&](Output& output) { runs.write_provenance(all, output); });
    };
    with_types ? print_with_types("{}", print_rows) : print_rows();
    return Exit::kSuccess;
  }
  const Types types = with_types ? Types(runs.types(all)) : std::nullopt;
  const ResultOptions given = flags.over(RunRecord());
  if (curves) {
    print_curves(runs, all, given, format, types);
    return Exit::kSuccess;
  }
  ResultOptions options = runs.options(flags);
  if (merges_runs) options.give("merge-runs", {"true"});
  settle_pivot(options, given, usage);
  Results results = runs.load(options, NamedRuns::Use::kTable, all);
  if (targets.selection.is_everything() && options.list("group-by").empty())
    tell_of_unknown_defaults(results, options);
  if (options.has("best")) tell_of_unranked(results);
  if (const auto pivot = pivot_of(results, options)) {
    print_pivot(*pivot, format, types, !options.list("columns").empty());
  } else {
    const bool has_tasks = !results.rows.empty();
    const ResultView view = view_of(std::move(results), options);
    print_table(view, format, types, usage);
    if (view.results.rows.empty())
      print_message(has_tasks ? "no task has succeeded with a value of that\n"
                              : "no task is selected\n");
  }
  for (const std::string& caveat : runs.caveats()) print_warning(caveat);
  if (options.has("best") && !all && !targets.selection.names_ids())
    tell_of_better_removed(runs, options);
  return Exit::kSuccess;
}

}  // namespace muster::cli

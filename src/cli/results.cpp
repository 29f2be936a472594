#include <unistd.h>

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/results_shared.h"
#include "engine/read/run_history.h"
#include "view/results/columns.h"
#include "view/results/formats.h"
#include "view/results/provenance_report.h"
#include "view/results/sheets.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

std::string text_of(const ResultView& view, const std::string& format, bool with_usage) {
  if (format == "csv") return csv_text(view.results, view.columns_for_programs());
  if (format == "json") return json_text(view.results, view.columns_for_programs());
  return sheets_text(sheets_of(view.results, view.columns_for_people(with_usage)), format,
                     Style::of(STDOUT_FILENO));
}

// The best of what is left is not the best of all.
void tell_of_unranked(const Results& results) {
  StateCounts others;
  int64_t pruned = 0;
  for (const ResultRow& row : results.rows) {
    if (row.is_pruned) {
      ++pruned;
    } else if (!has_succeeded(row.state)) {
      ++others[row.state];
    }
  }
  Words parts;
  if (others.total() > 0) parts.push_back(format_counts(others, {}));
  if (pruned > 0) parts.push_back(with_commas(pruned) + " pruned");
  if (std::ranges::any_of(results.rows, &ResultRow::is_stale))
    parts.emplace_back("stale tasks, where there are current ones");
  if (!parts.empty())
    print_message(fmt::format("not among the candidates: {}\n", join(parts, ", ")));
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
  arguments.option("--format", "FORMAT", format_name,
                   "table (the default), csv, json, markdown or latex");
  arguments.flag("--json", json, "The same as --format json");
  flags.add_to(arguments, {"columns", "sort", "group-by", "best", "per", "derive", "unit", "goal"});
  arguments.flag("--usage", usage, "Show in the table too what each task used");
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
  const ResultOptions options = flags.over(run->run());
  ResultLoader loader;
  loader.load(*run, query);
  complete_columns(loader.results, options);
  const bool has_tasks = !loader.results.rows.empty();
  if (options.has("best")) tell_of_unranked(loader.results);
  const ResultView view = view_of(std::move(loader.results), options);
  print_output(text_of(view, format, usage));

  if (view.results.rows.empty())
    print_message(has_tasks ? "no task has succeeded with a value of that\n"
                            : "no task is selected\n");
  for (const std::string& gap : loader.caveats.sentences()) print_warning(gap);
  return Exit::kSuccess;
}

}  // namespace muster::cli

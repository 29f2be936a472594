#include <unistd.h>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/target.h"
#include "report/result_formats.h"

namespace muster::cli {

Exit results_command(const Words& words) {
  Arguments arguments(
      "results", kTargetUsage,
      std::string("Prints a row for each task, with its parameters and metrics.") + kTargetHelp);
  std::optional<std::string> format_name;
  Words sort_lists;
  bool json = false;
  bool all = false;
  bool usage = false;
  arguments.option("--format", "FORMAT", format_name, "table (the default), csv or json");
  arguments.flag("--json", json, "The same as --format json");
  arguments.repeated("--sort", "A,-B", sort_lists, "Sort by these columns; '-' descends");
  arguments.flag("--usage", usage, "Show in the table too what each task used");
  arguments.flag("-a,--all", all, "Also tasks that are no longer in the campaign");
  const Target target = parse_target(arguments, words);
  if (json && format_name)
    throw UsageError("--json cannot go with --format", "leave one of them out");
  const std::string format = parse_choice("--format", format_name.value_or(json ? "json" : "table"),
                                          {"table", "csv", "json"});
  Words sort_keys;
  for (const std::string& list : sort_lists) {
    for (const std::string_view key : split(list, ',')) sort_keys.emplace_back(trim(key));
  }

  const auto view = open_view(target.folder);
  Results results(view->run().steps);
  view->select({.selection = target.selection, .with_removed = all, .with_metrics = true},
               [&](const TaskView& task) { results.add(task); });
  results.sort(sort_keys);

  Output output;
  if (format == "table") write_tables(results, usage, Style::of(STDOUT_FILENO), output);
  if (format == "csv") write_csv(results, output);
  if (format == "json") write_json(results, output);
  output.flush();
  if (results.rows().empty()) print_message("no task is selected\n");
  return Exit::kSuccess;
}

}  // namespace muster::cli

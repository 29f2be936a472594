#include <unistd.h>

#include <algorithm>

#include "base/strings.h"
#include "cli/commands.h"
#include "cli/run_summaries.h"
#include "os/disk_usage.h"
#include "os/events.h"
#include "os/path.h"
#include "os/process.h"
#include "view/results/run_list.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

// As it would be typed here.
std::string typed_path(const std::string& path) {
  std::string near = os::short_path(path);
  const std::string home = os::variable("HOME").value_or("");
  if (!near.starts_with('/') || home.size() < 2) return near;
  const auto inside = os::path_inside(path, os::real_path(home));
  return inside ? "~/" + std::string(*inside) : path;
}

bool mentions_all(const RunSummary& run, const Words& words) {
  const std::string text = to_lower(run.name + "\n" + run.dir + "\n" + run.note);
  return std::ranges::all_of(
      words, [&](const std::string& word) { return text.find(to_lower(word)) != kNowhere; });
}

}  // namespace

Exit runs_command(const Words& words) {
  Arguments arguments(
      "runs", "[WORD...] [OPTIONS]",
      "Lists your runs on this machine, wherever they are, the last launched first.\n\n"
      "With WORDs, only the runs that have them all in their name, folder or note.");
  bool json = false;
  bool skips_size = false;
  arguments.flag("--json", json, "Print the list as JSON");
  arguments.flag("--no-size", skips_size, "Do not measure the folders, which is slow on a network");
  const Words wanted = arguments.parse(words);

  std::vector<ListedRun> runs;
  for (const RunFolder& folder : all_runs()) {
    RunSummary summary = summary_of(folder);
    if (!mentions_all(summary, wanted)) continue;
    runs.push_back({std::move(summary), typed_path(folder.path()),
                    skips_size ? std::nullopt : std::optional(os::disk_usage(folder.path()))});
  }
  if (json) return print_data(run_list_json(runs, os::wall_clock()));
  if (!runs.empty())
    return print_data(run_list_text(runs, os::wall_clock(), Style::of(STDOUT_FILENO)));
  print_message(wanted.empty() ? "there is no run yet; 'muster run' starts one\n"
                               : "no run has that in its name, folder or note\n");
  return Exit::kSuccess;
}

}  // namespace muster::cli

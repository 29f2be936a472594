// `jube remove` and `jube comment`.
#include <filesystem>
#include <iostream>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/jube/common.h"
#include "cli/jube/subcommands.h"
#include "engine/read/run_view.h"
#include "formats/jube/results/analysis.h"
#include "formats/jube/results/stored_runs.h"
#include "os/file.h"
#include "os/path.h"
#include "os/token.h"
#include "store/run_lock.h"
#include "view/text/output.h"

namespace muster::cli::jube_cli {
namespace {

using namespace jube;

bool is_confirmed(const std::string& what, const Given& given) {
  if (given.has("force")) return true;
  print_output(fmt::format("Really remove {} (y/n):", what));
  std::string answer;
  std::getline(std::cin, answer);
  return to_lower(trim(answer)).starts_with('y');
}

void remove_folder(const std::string& dir) {
  std::error_code error;
  std::filesystem::remove_all(dir, error);
  if (error)
    throw FatalError(fmt::format("cannot remove '{}': {}", os::short_path(dir), error.message()));
}

// Tasks may be running although their runner is gone.
std::optional<RunLock> lock_at_rest(const std::string& dir) {
  const RunFolder folder(dir);
  if (!folder.exists()) return std::nullopt;
  RunLock lock = RunLock::take(folder);
  if (os::exists(folder.database()) && !RunView(folder).running_attempts().empty()) {
    throw FatalError(
        fmt::format("workpackages of {} are still running", folder.shown()),
        fmt::format("wait for them, or end them with 'muster cancel {}'", folder.shown()));
  }
  return lock;
}

// The folders go first: after a crash in between, the same command finishes the job.
void restart_workpackages(const std::string& dir, const Given& given) {
  const auto lock = lock_at_rest(dir);
  const auto run = open_own_run(dir);
  for (const int64_t id : named_workpackages(*run, given)) {
    if (!run->graph().has(id)) continue;  // Gone with an earlier workpackage, its ancestor.
    if (!is_confirmed(
            fmt::format("\"{}\" and its dependent workpackages", os::short_path(run->dir_of(id))),
            given))
      continue;
    for (const WorkpackageId descendant : run->graph().descendants_of(id))
      remove_folder(run->dir_of(descendant));
    remove_folder(run->dir_of(id));
    os::remove_file(analysis_path(dir));
    run->restart(id);
    run->save();
  }
  publish(*run);
}

}  // namespace

int remove_runs(const Given& given) {
  for (const std::string& dir : selected_runs(outpath_in(given.operands()), given)) {
    if (given.has("workpackage")) {
      restart_workpackages(dir, given);
    } else if (is_confirmed(fmt::format("\"{}\"", os::short_path(dir)), given)) {
      // The folder moves away while it is locked, so that no runner can come to half a run.
      const std::string doomed = fmt::format("{}/.removed-{}", os::parent_of(dir), os::new_token());
      {
        const auto lock = lock_at_rest(dir);
        os::rename_path(dir, doomed);
      }
      remove_folder(doomed);
    }
  }
  return 0;
}

int comment_runs(const Given& given) {
  const Words& operands = given.operands();
  if (operands.empty())
    throw UsageError("there is no comment", "try: jube comment 'with the new compiler' bench_run");
  for (const std::string& dir :
       selected_runs(outpath_in({operands.begin() + 1, operands.end()}), given)) {
    const auto run = open_own_run(dir);
    run->set_comment((given.has("append") ? run->benchmark().comment : "") + operands.front());
    run->save();
  }
  return 0;
}

}  // namespace muster::cli::jube_cli

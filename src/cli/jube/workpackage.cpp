#include "cli/jube/workpackage.h"

#include <algorithm>

#include "base/diagnostics.h"
#include "base/errors.h"
#include "formats/jube/run/worker.h"
#include "os/process.h"
#include "worker/supervisor/verdict.h"

namespace muster::cli {

void prepare_jube_workpackage(const Words& words) {
  if (!words.empty()) jube::prepare_to_work(words.front());
}

// What follows "--" only shows people the commands.
Exit jube_workpackage_command(const Words& words) {
  const auto dir = os::variable("MUSTER_DIR");
  if (!dir) throw UsageError("only Muster itself runs this command");
  using Kind = jube::WorkEnd::Kind;
  jube::WorkEnd end;
  try {
    end = jube::work({words.begin(), std::ranges::find(words, "--")});
  } catch (const InputError& error) {
    end = {Kind::kFailed, error.diagnostics().all().front().message, 1};
  } catch (const std::exception& error) {
    end = {Kind::kFailed, error.what(), 1};
  }
  if (end.kind != Kind::kDone)
    leave_verdict(*dir, end.kind == Kind::kWaiting ? Ending::kPaused : Ending::kExited, end.reason);
  if (jube::has_background_processes()) ask_to_spare_leftovers(*dir);
  return static_cast<Exit>(end.exit_code);
}

}  // namespace muster::cli

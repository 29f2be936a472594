#include "probe/task_folder.h"

#include <algorithm>

#include <fmt/core.h>

#include "model/metric_spec.h"
#include "model/usage.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/glob.h"
#include "os/path.h"
#include "text/regex.h"

namespace muster {
namespace {

// Whether `name` is a log, a plot or a configuration: nothing that a program resumes from.
bool only_describes_a_run(const std::string& name) {
  static const Regex names(
      R"((?i)\.(?:log|out|err|png|pdf|svg)$|^events\.out\.tfevents|^wandb$|^(?:config|args|h?params|log)\.(?:json|ya?ml|txt)$)");
  return names.search(name).has_value();
}

}  // namespace

bool is_own_log(std::string_view name) {
  return name.ends_with(".log") && (name.starts_with("stdout.") || name.starts_with("stderr."));
}

bool is_musters_own(std::string_view name) {
  return is_own_log(name) || name.starts_with(".usage.") || name.starts_with(".resumed.") ||
         name.starts_with(".given.") || name.starts_with(".container.") || name == kModulesFile ||
         name == kLogsFolder || name == kPrintedSecretsFile || name == ".history" ||
         name == "command.sh";
}

bool is_task_record(std::string_view name) {
  return name.starts_with(".resumed.") || name == kTraceFile || name == kModulesFile ||
         name == "stdout" || name == "stderr" || name.ends_with(".log") || name.ends_with(".out") ||
         name.ends_with(".err");
}

bool has_left_files(const std::string& dir) {
  return std::ranges::any_of(os::list_folder(dir), [&](const std::string& name) {
    const std::string path = os::join_path(dir, name);
    return !is_musters_own(name) && !only_describes_a_run(name) &&
           (!os::is_folder(path) || !os::files_under(path).empty());
  });
}

std::string resume_mark(const std::string& dir, uint32_t attempt) {
  return fmt::format("{}/.resumed.{}", dir, attempt);
}

}  // namespace muster

#include "store/run_index.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "base/digest.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/process.h"
#include "os/runtime_folder.h"

namespace muster {
namespace {

std::optional<std::string> index_folder() {
  const std::string chosen = os::variable("XDG_STATE_HOME").value_or("");
  if (chosen.starts_with('/')) return chosen + "/muster/runs";
  // A missing home is not ours to make, and under sudo it may be someone else's.
  const std::string home = os::variable("HOME").value_or("");
  struct stat status {};
  if (!home.starts_with('/') || ::stat(home.c_str(), &status) != 0 || status.st_uid != ::geteuid())
    return std::nullopt;
  return home + "/.local/state/muster/runs";
}

// An entry holds a run's path, and is named by that path's digest. So all who write one entry write
// the same bytes, and a reader can tell whether it is whole.
std::string entry_name(std::string_view run_path) {
  return fmt::format("{:016x}", digest(run_path));
}

void make_private_folders(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0 || errno != ENOENT) return;
  make_private_folders(os::parent_of(path));
  ::mkdir(path.c_str(), 0700);
}

}  // namespace

void register_run(const RunFolder& run) {
  const auto folder = index_folder();
  if (!folder) return;
  const std::string entry = os::join_path(*folder, entry_name(run.path()));
  if (os::read_file(entry, PATH_MAX) == run.path()) return;
  make_private_folders(*folder);
  if (!os::problem_with_private_folder(*folder).empty()) return;
  const os::Fd file(::open(entry.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (file && os::write_all(file.get(), run.path()))
    std::ignore = ::ftruncate(file.get(), std::ssize(run.path()));
}

std::vector<RunFolder> known_runs() {
  const auto folder = index_folder();
  if (!folder || !os::problem_with_private_folder(*folder).empty()) return {};
  std::set<std::string> paths;
  for (const std::string& name : os::list_folder(*folder)) {
    const std::string path = os::read_file(os::join_path(*folder, name), PATH_MAX).value_or("");
    if (name != entry_name(path)) continue;
    if (const RunFolder run(path); run.exists()) paths.insert(run.path());
  }
  return {paths.begin(), paths.end()};
}

}  // namespace muster

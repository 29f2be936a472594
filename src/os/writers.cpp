#include "os/writers.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/filesystem.h"

namespace muster::os {
namespace {

using FileId = std::pair<dev_t, ino_t>;

// Whether someone can write to `path`: only then is a read lease refused. Ours ends on return.
std::optional<bool> ask_for_lease(const std::string& path) {
  const Fd file = try_open(path, O_RDONLY | O_NONBLOCK);
  // A writer who opens the file during the lease has us signalled, so choose a harmless signal.
  if (!file || ::fcntl(file.get(), F_SETSIG, SIGURG) != 0) return std::nullopt;
  if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0) return false;
  return errno == EAGAIN ? std::optional(true) : std::nullopt;
}

bool has_visible_writer(const std::set<FileId>& files) {
  for (const std::string& pid : list_folder("/proc")) {
    if (!is_digit(pid.front())) continue;
    for (const std::string& fd : list_folder(fmt::format("/proc/{}/fd", pid))) {
      const std::string link = fmt::format("/proc/{}/fd/{}", pid, fd);
      struct stat status {};
      // The link's own permissions are those with which the file was opened.
      if (::lstat(link.c_str(), &status) != 0 || (status.st_mode & S_IWUSR) == 0) continue;
      if (::stat(link.c_str(), &status) == 0 && files.contains({status.st_dev, status.st_ino})) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool is_being_written(std::span<const std::string> paths) {
  // NFS refuses leases for reasons of its own.
  const bool has_leases = !paths.empty() && !is_on_network(paths.front());
  std::set<FileId> undecided;
  for (const std::string& path : paths) {
    const auto answer = has_leases ? ask_for_lease(path) : std::nullopt;
    if (answer == true) return true;
    struct stat status {};
    if (!answer && ::stat(path.c_str(), &status) == 0)
      undecided.emplace(status.st_dev, status.st_ino);
  }
  return !undecided.empty() && has_visible_writer(undecided);
}

}  // namespace muster::os

#include "os/writers.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/filesystem.h"
#include "os/folder_entries.h"
#include "os/write_lease.h"

namespace muster::os {
namespace {

using FileId = std::tuple<uint32_t, uint32_t, uint64_t>;

// Whether someone can write to `path`: only then is a read lease refused. Ours ends on return.
std::optional<bool> ask_for_lease(const std::string& path) {
  const Fd file = try_open(path, O_RDONLY | O_NONBLOCK);
  if (!file) return std::nullopt;
  if (take_lease(file.get())) return false;
  return errno == EAGAIN ? std::optional(true) : std::nullopt;
}

// Does not ask a file's server, which may be one that hangs.
std::optional<FileId> id_of(const std::string& path) {
  struct statx status {};
  if (::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_INO, &status) != 0)
    return std::nullopt;
  return FileId(status.stx_dev_major, status.stx_dev_minor, status.stx_ino);
}

bool writes_to(const std::string& pid, const std::set<FileId>& files) {
  return std::ranges::any_of(list_folder(fmt::format("/proc/{}/fd", pid)), [&](const auto& fd) {
    const std::string link = fmt::format("/proc/{}/fd/{}", pid, fd);
    struct stat status {};
    // The link's own permissions are those with which the file was opened.
    return ::lstat(link.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) != 0 &&
           files.contains(id_of(link).value_or(FileId()));
  });
}

}  // namespace

bool is_being_written(std::span<const std::string> paths) {
  // NFS refuses leases for reasons of its own.
  const bool has_leases = !paths.empty() && !is_on_network(paths.front());
  std::vector<std::string> undecided;
  for (const std::string& path : paths) {
    const auto answer = has_leases ? ask_for_lease(path) : std::nullopt;
    if (answer == true) return true;
    if (!answer) undecided.push_back(path);
  }
  return !visible_writers(undecided).empty();
}

std::vector<pid_t> visible_writers(std::span<const std::string> paths) {
  std::set<FileId> files;
  for (const std::string& path : paths) {
    if (const auto id = id_of(path)) files.insert(*id);
  }
  std::vector<pid_t> writers;
  if (files.empty()) return writers;
  for (const std::string& name : list_folder("/proc")) {
    const auto pid = parse_integer(name);
    if (pid && writes_to(name, files)) writers.push_back(static_cast<pid_t>(*pid));
  }
  return writers;
}

}  // namespace muster::os

#include "os/writers.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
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

// A descriptor's link in /proc has the permissions with which the file was opened.
bool is_for_writing(const std::string& link) {
  struct stat status {};
  return ::lstat(link.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) != 0;
}

bool writes_to(const std::string& pid, const std::set<FileId>& files) {
  return std::ranges::any_of(list_folder(fmt::format("/proc/{}/fd", pid)), [&](const auto& fd) {
    const std::string link = fmt::format("/proc/{}/fd/{}", pid, fd);
    return is_for_writing(link) && files.contains(id_of(link).value_or(FileId()));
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

std::vector<OpenForWriting> files_written_by(pid_t pid, bool (*is_wanted)(std::string_view path)) {
  constexpr size_t kMostDescriptors = 4096;
  std::vector<OpenForWriting> files;
  std::array<char, PATH_MAX> buffer{};
  const auto target_of = [&](const std::string& link) {
    const ssize_t length = ::readlink(link.c_str(), buffer.data(), buffer.size());
    return std::string_view(buffer.data(), std::max<ssize_t>(length, 0));
  };
  for (const std::string& fd : list_folder(fmt::format("/proc/{}/fd", pid), kMostDescriptors)) {
    const std::string link = fmt::format("/proc/{}/fd/{}", pid, fd);
    if (const std::string_view target = target_of(link);
        !target.starts_with('/') || !is_wanted(target))
      continue;
    std::string path(target_of(link));
    // The number may have passed to another file meanwhile.
    if (is_for_writing(link) && target_of(link) == path && is_wanted(path))
      files.push_back({std::move(path), static_cast<int>(parse_integer(fd).value_or(0))});
  }
  return files;
}

bool appends(pid_t pid, int fd) {
  constexpr std::string_view kKey = "flags:";
  const std::string info = read_file(fmt::format("/proc/{}/fdinfo/{}", pid, fd)).value_or("");
  const size_t at = info.find(kKey);
  return at == kNowhere ||
         (std::strtol(info.c_str() + at + kKey.size(), nullptr, 8) & O_APPEND) != 0;
}

}  // namespace muster::os

#include "os/write_lease.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/folder_entries.h"

namespace muster::os {

bool take_lease(int fd) {
  return ::fcntl(fd, F_SETSIG, kLeaseSignal) == 0 && ::fcntl(fd, F_SETLEASE, F_RDLCK) == 0;
}

std::optional<WriteLease> WriteLease::take(const std::string& path) {
  Fd file = try_open(path, O_RDONLY | O_NONBLOCK);
  if (!file || !take_lease(file.get())) return std::nullopt;
  return WriteLease(std::move(file));
}

bool WriteLease::is_broken() const { return ::fcntl(file_.get(), F_GETLEASE) != F_RDLCK; }

// A breaker is listed under just one of the leases on a file, which may be another process's:
//   1: LEASE  BREAKING  UNLCK 700 fe:00:4711 0 EOF
//   1: -> LEASE  BREAKER   WRITE 812 <none>:0 0 EOF
std::vector<pid_t> WriteLease::breakers() const {
  const std::string locks = read_file("/proc/locks").value_or("");
  const std::string file = fmt::format(":{}", inode());
  std::vector<pid_t> pids;
  bool is_on_file = false;
  for (const std::string_view line : split(locks, '\n')) {
    std::vector<std::string_view> words = split(line, ' ');
    std::erase(words, "");
    if (words.size() < 6) continue;
    if (words[1] != "->") {
      is_on_file = words[1] == "LEASE" && words[5].ends_with(file);
    } else if (const auto pid = parse_integer(words[5]); pid && is_on_file) {
      pids.push_back(static_cast<pid_t>(*pid));
    }
  }
  return pids;
}

bool waits_for_lease(pid_t pid) {
  return std::ranges::any_of(list_folder(fmt::format("/proc/{}/task", pid)),
                             [&](const std::string& thread) {
                               return read_file(fmt::format("/proc/{}/task/{}/wchan", pid, thread))
                                   .value_or("")
                                   .ends_with("break_lease");
                             });
}

}  // namespace muster::os

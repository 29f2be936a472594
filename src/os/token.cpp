#include "os/token.h"

#include <sys/resource.h>
#include <unistd.h>

#include <fmt/core.h>

#include "base/digest.h"
#include "os/file.h"
#include "os/process.h"

namespace muster::os {
namespace {

// Huge, so that it would limit nothing even if it were enforced.
rlim_t mark_of(std::string_view token) { return digest(token) >> 3 | rlim_t{1} << 61; }

}  // namespace

std::string new_token() { return fmt::format("{:016x}", random_number()); }

void mark_descendants(std::string_view token) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_LOCKS, &limit) != 0) return;
  limit.rlim_cur = mark_of(token);
  ::setrlimit(RLIMIT_LOCKS, &limit);
}

bool carries_token(pid_t pid, std::string_view token) {
  rlimit limit{};
  if (::prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) == 0 && limit.rlim_cur == mark_of(token)) {
    return true;
  }
  const std::string environment =
      '\0' + read_file(fmt::format("/proc/{}/environ", pid)).value_or("");
  return environment.find(fmt::format("{0}{1}{2}{0}", '\0', kTokenPrefix, token)) !=
         std::string::npos;
}

std::vector<Process> find_by_token(std::string_view token) {
  const std::vector<Process> all = all_processes();
  std::vector<Process> marked;
  for (const Process& process : all) {
    if (carries_token(process.pid, token)) marked.push_back(process);
  }
  std::vector<Process> found = with_descendants(all, std::move(marked));
  std::erase_if(found, [](const Process& process) { return process.pid == ::getpid(); });
  return found;
}

}  // namespace muster::os

#include "os/token.h"

#include <sys/resource.h>
#include <unistd.h>

#include <fmt/core.h>

#include "base/digest.h"
#include "os/file.h"
#include "os/process.h"

namespace muster::os {
namespace {

constexpr rlim_t kAttemptBits = 0xFFFFFF;
constexpr int kMarkBit = 61;  // The highest that is set in a mark.

std::string_view supervisor_in(std::string_view token) { return token.substr(0, token.find('.')); }

// The token as a resource limit: huge, so that it would limit nothing even if enforced.
rlim_t mark_of(std::string_view token) {
  const rlim_t mark = digest(supervisor_in(token)) >> 3 | rlim_t{1} << kMarkBit;
  return token == supervisor_in(token) ? mark : mark ^ ((digest(token) & kAttemptBits) | 1);
}

}  // namespace

std::string new_token() { return fmt::format("{:016x}", random_number()); }

void mark_descendants(std::string_view token) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_LOCKS, &limit) != 0) return;
  limit.rlim_cur = mark_of(token);
  ::setrlimit(RLIMIT_LOCKS, &limit);
}

std::string attempt_token(std::string_view supervisor, uint32_t task, uint32_t serial) {
  return fmt::format("{}.{}.{}", supervisor, task, serial);
}

std::string own_attempt() {
  if (const auto token = variable(std::string(kTokenVariable).c_str()))
    return std::to_string(mark_of(*token));
  rlimit limit{};
  const bool is_marked = ::getrlimit(RLIMIT_LOCKS, &limit) == 0 && limit.rlim_cur >> kMarkBit == 1;
  return is_marked ? std::to_string(limit.rlim_cur) : "";
}

// The attempts of a run of format 1 carry only their supervisor's token.
bool carries_token(pid_t pid, std::string_view token) {
  const std::string_view supervisor = supervisor_in(token);
  const bool is_any_attempt = token == supervisor;
  rlimit limit{};
  if (::prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) == 0) {
    const rlim_t difference = limit.rlim_cur ^ mark_of(supervisor);
    if (limit.rlim_cur == mark_of(token) || difference <= (is_any_attempt ? kAttemptBits : 0))
      return true;
  }
  const std::string environment =
      '\0' + read_file(fmt::format("/proc/{}/environ", pid)).value_or("");
  const auto has = [&](std::string_view value, char end) {
    return environment.find(fmt::format("{}{}={}{}", '\0', kTokenVariable, value, end)) !=
           std::string::npos;
  };
  return has(supervisor, '\0') || has(token, is_any_attempt ? '.' : '\0');
}

bool descends_from(std::string_view token) {
  for (auto process = find_process(::getpid()); process; process = find_process(process->parent)) {
    if (carries_token(process->pid, token)) return true;
  }
  return false;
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

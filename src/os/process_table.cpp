#include "os/process_table.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <unordered_map>
#include <unordered_set>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"

namespace muster::os {
namespace {

constexpr long kPidfdSendSignal = 424;  // The same on every architecture; old headers lack it.

Host identify_host() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  const auto pid_space = status_of("/proc/self/ns/pid");
  return {.name = name.data(),
          .boot = std::string(trim(read_file("/proc/sys/kernel/random/boot_id").value_or(""))),
          .pid_space = pid_space ? std::to_string(pid_space->inode) : ""};
}

bool runs_a_shell(const Process& process) {
  const std::string program = link_target(fmt::format("/proc/{}/exe", process.pid)).value_or("");
  constexpr std::array kShells = {"bash", "dash", "sh", "zsh", "ksh"};
  return std::ranges::count(kShells, name_of(program)) > 0;
}

// Whether the set of signals after `key` in the text of /proc/PID/status has `signal`.
bool mask_has(std::string_view status, std::string_view key, int signal) {
  const size_t at = status.find(key);
  if (at == kNowhere) return false;
  const std::string_view digits = trim(status.substr(at + key.size()));
  uint64_t mask = 0;
  std::from_chars(digits.begin(), digits.end(), mask, 16);
  return (mask >> (signal - 1) & 1) != 0;
}

std::optional<ProcessStat> read_stat(const std::string& path, pid_t pid) {
  static const int64_t ticks_per_second = ::sysconf(_SC_CLK_TCK);
  static const int64_t page_size = ::sysconf(_SC_PAGESIZE);
  constexpr int64_t kForkedWithoutExec = 0x40;
  const std::string text = read_file(path, 1024).value_or("");
  const size_t name_end = text.rfind(") ");  // The name may itself hold anything.
  if (name_end == kNowhere) return std::nullopt;
  const size_t name_start = text.find('(') + 1;
  const auto fields = split(std::string_view(text).substr(name_end + 2), ' ');
  if (fields.size() < 22) return std::nullopt;
  // Fields go by their numbers in proc(5), where the name is field 2.
  const auto field = [&](size_t number) { return parse_integer(fields[number - 3]).value_or(0); };
  const auto time = [&](size_t number) {
    return Duration(std::chrono::seconds(field(number))) / ticks_per_second;
  };
  return ProcessStat{
      .process = {pid, static_cast<uint64_t>(field(22)), static_cast<pid_t>(field(4))},
      .name = text.substr(name_start, name_end - name_start),
      .state = fields[0].empty() ? '?' : fields[0].front(),
      .is_fork = (field(9) & kForkedWithoutExec) != 0,
      .threads = field(20),
      .user = time(14),
      .system = time(15),
      .children_user = time(16),
      .children_system = time(17),
      .resident = {field(24) * page_size}};
}

}  // namespace

const Host& Host::here() {
  static const Host host = identify_host();
  return host;
}

std::optional<ProcessStat> stat_of(pid_t pid) {
  return read_stat(fmt::format("/proc/{}/stat", pid), pid);
}

std::vector<Thread> threads_of(const ProcessStat& process) {
  if (process.threads <= 1) return {{process.process.pid, process.state}};
  const std::string folder = fmt::format("/proc/{}/task", process.process.pid);
  std::vector<Thread> threads;
  for (const std::string& name : list_folder(folder)) {
    const auto id = static_cast<pid_t>(parse_integer(name).value_or(0));
    const auto stat = read_stat(fmt::format("{}/{}/stat", folder, name), id);
    if (stat) threads.push_back({id, stat->state});
  }
  return threads;
}

std::optional<int64_t> proc_entry(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  if (at == kNowhere) return std::nullopt;
  const std::string_view rest = trim(text.substr(at + key.size()));
  return parse_integer(rest.substr(0, rest.find_first_of(" \n")));
}

std::optional<Process> find_process(pid_t pid) {
  const auto stat = stat_of(pid);
  // A process whose first thread has ended reads as a zombie while its other threads work on.
  if (!stat || (is_one_of(stat->state, "ZX") && stat->threads <= 1)) return std::nullopt;
  return stat->process;
}

std::vector<Process> all_processes() {
  std::vector<Process> all;
  for (const std::string& name : list_folder("/proc")) {
    const auto pid = parse_integer(name);
    if (!pid) continue;
    if (const auto process = find_process(static_cast<pid_t>(*pid))) all.push_back(*process);
  }
  return all;
}

bool is_alive(const Process& process) {
  const auto now = find_process(process.pid);
  return now && now->started == process.started;
}

std::vector<Process> with_descendants(std::span<const Process> all, std::vector<Process> roots) {
  std::unordered_multimap<pid_t, Process> children;
  for (const Process& process : all) children.emplace(process.parent, process);
  std::unordered_set<pid_t> seen;
  for (const Process& root : roots) seen.insert(root.pid);

  for (size_t i = 0; i < roots.size(); ++i) {
    for (auto [child, end] = children.equal_range(roots[i].pid); child != end; ++child) {
      if (seen.insert(child->second.pid).second) roots.push_back(child->second);
    }
  }
  return roots;
}

std::vector<Process> own_descendants() {
  std::vector<Process> tree = with_descendants(all_processes(), {{::getpid()}});
  tree.erase(tree.begin());  // This process.
  return tree;
}

void send_signal(const Process& process, int signal) {
  // The open folder stays tied to one process, which closes the gap between check and signal.
  const Fd handle = try_open(fmt::format("/proc/{}", process.pid), O_RDONLY | O_DIRECTORY);
  if (!handle || !is_alive(process)) return;
  if (::syscall(kPidfdSendSignal, handle.get(), signal, nullptr, 0) == 0 || errno == ESRCH) return;
  ::kill(process.pid, signal);  // For kernels before 5.1, and sandboxes that forbid the call.
}

std::string signal_name(int signal) {
  static const std::unordered_map<int, const char*> names = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
      {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"},
      {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};
  const auto found = names.find(signal);
  return found != names.end() ? found->second : fmt::format("signal {}", signal);
}

std::optional<int> parse_signal(std::string_view name) {
  const std::string lower = to_lower(name);
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    const std::string known = to_lower(signal_name(signal));
    if (known == lower || known == "sig" + lower) return signal;
  }
  return std::nullopt;
}

// The process may fork or exec between any two reads. An exec drops all handlers, so they are read
// last, and at once.
SignalHandling handling_of(const Process& process, int signal) {
  const bool is_shell = runs_a_shell(process);
  const auto stat = stat_of(process.pid);
  const std::string status = read_file(fmt::format("/proc/{}/status", process.pid)).value_or("");
  const auto catches = [&](int which) { return mask_has(status, "\nSigCgt:", which); };
  const auto blocks = [&](int which) { return mask_has(status, "\nSigBlk:", which); };

  // To start a child, a shell blocks some signals for a moment, and other programs block all.
  const bool waits = !is_shell && blocks(signal) && !blocks(SIGSEGV);
  if (!stat || (!catches(signal) && !waits)) return SignalHandling::kNone;
  // A shell's new child drops the shell's handlers one by one, and does not sleep meanwhile.
  const bool may_be_new = stat->is_fork && stat->state != 'S';
  return is_shell && (signal == SIGINT || catches(SIGVTALRM) || may_be_new)
             ? SignalHandling::kPerhapsUnasked
             : SignalHandling::kAsked;
}

std::string describe_process(pid_t pid) {
  const std::string folder = fmt::format("/proc/{}", pid);
  struct stat status {};
  if (pid <= 0 || ::stat(folder.c_str(), &status) != 0) return fmt::format("pid {}", pid);
  const passwd* user = ::getpwuid(status.st_uid);
  return fmt::format("{} ({}, pid {})",
                     user != nullptr ? user->pw_name : std::to_string(status.st_uid),
                     trim(read_file(folder + "/comm").value_or("?")), pid);
}

}  // namespace muster::os

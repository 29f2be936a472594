#include "formats/jube/run/shell.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/strings.h"
#include "base/unicode.h"
#include "formats/jube/scripts.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "text/shell.h"

namespace muster::jube {
namespace {

constexpr size_t kLongestArgument = 100'000;  // Linux allows 128 KiB.
constexpr size_t kLongestExcerpt = 100;
constexpr auto kShutdownWindow = std::chrono::milliseconds(200);

using Environment = std::map<std::string, std::string, std::less<>>;

template <typename Entries>
Environment environment_of(const Entries& entries) {
  Environment environment;
  for (const std::string_view entry : entries) {
    const size_t equals = entry.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return environment;
}

bool is_shells_own(std::string_view name) {
  return name == "PWD" || name == "OLDPWD" || name == "SHLVL" || name == "_";
}

os::Fd open_output(const std::string& path) {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND;
  if (os::Fd file = os::try_open(path, kFlags)) return file;
  os::make_folders(os::parent_of(path));
  return os::open_file(path, kFlags);
}

}  // namespace

ShellCommand ShellCommand::of(const Operation& operation, const Scope& scope,
                              const std::string& work_dir) {
  const auto path_of = [&](const std::string& name) {
    return name.empty() ? work_dir : os::join_path(work_dir, expand_path(scope.fill_in(name)));
  };
  return {std::string(trim(scope.fill_in(operation.command))), path_of(operation.work_dir),
          path_of(operation.stdout_file), path_of(operation.stderr_file)};
}

void Shell::run(const ShellCommand& command, bool keeps_exports) {
  const os::Fd out = open_output(command.stdout_file);
  const os::Fd err = open_output(command.stderr_file);
  os::make_folders(command.dir);
  if (command.text.empty()) return;
  if (::chdir(command.dir.c_str()) != 0) os::throw_errno("enter", command.dir);
  log(command);

  const std::string exports_file = dir_ + "/.exports";
  std::vector<std::string> argv = {command_shell(), "-c", command.text};
  if (keeps_exports) {
    argv[2] += fmt::format("\n\njube_status=$?; /usr/bin/env -0 >|{}; exit $jube_status",
                           shell_quote(exports_file));
  }
  if (argv[2].size() > kLongestArgument) {
    argv[1] = dir_ + "/.command";
    os::write_file(argv[1], argv[2] + "\n");
    argv.pop_back();
  }
  const std::vector<std::string> entries = environment_for(command);
  std::vector<const char*> environment;
  environment.reserve(entries.size() + 1);
  for (const std::string& entry : entries) environment.push_back(entry.c_str());
  environment.push_back(nullptr);

  const pid_t pid = os::spawn({.program = argv[0],
                               .argv = argv,
                               .environment = environment.data(),
                               .descriptors = {-1, out.get(), err.get()}});
  int status = 0;
  if (pid < 0 || ::waitpid(pid, &status, 0) != pid) os::throw_errno("run", argv[0]);
  if (status == 0) return keeps_exports ? take_exports(exports_file) : void();

  os::remove_file(exports_file);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  // A cancellation may have reached the command first. That is no failure, so wait for our signal.
  if (code == 128 + SIGTERM || code == 128 + SIGKILL) std::this_thread::sleep_for(kShutdownWindow);
  throw CommandFailed(
      fmt::format("exit code {} from '{}'", code,
                  ellipsize(printable(secrets_.hide_in(command.text)), kLongestExcerpt)),
      code);
}

std::vector<std::string> Shell::environment_for(const ShellCommand& command) const {
  std::vector<std::string> entries = os::environment();
  std::erase_if(entries, [&](const std::string& entry) {
    return entry.starts_with("PWD=") || changes_.contains(entry.substr(0, entry.find('=')));
  });
  for (const auto& [name, value] : changes_) {
    if (value) entries.push_back(name + "=" + *value);
  }
  entries.push_back("PWD=" + command.dir);
  return entries;
}

// There is no file if the command has left its shell with `exit` or `exec`.
void Shell::take_exports(const std::string& file) {
  const std::string text = os::read_file(file).value_or("");
  os::remove_file(file);
  if (text.empty()) return;
  const Environment before = environment_of(environment_for({}));
  const Environment after = environment_of(split(text, '\0'));
  for (const auto& [name, value] : after) {
    const auto earlier = before.find(name);
    if (!is_shells_own(name) && (earlier == before.end() || earlier->second != value))
      changes_[name] = value;
  }
  for (const auto& [name, value] : before) {
    if (!is_shells_own(name) && is_identifier(name) && !after.contains(name))
      changes_[name].reset();
  }
}

void Shell::log(const ShellCommand& command) const {
  if (log_file_.empty()) return;
  std::string text;
  if (!os::exists(log_file_)) {
    text = fmt::format("#!{}\n\n", command_shell());
    for (const auto& [name, value] : changes_) {
      if (value && is_identifier(name))
        text += fmt::format("export {}={}\n", name, shell_quote(*value));
    }
  }
  text += fmt::format("\ncd {}\n{}\n", shell_quote(command.dir), command.text);
  const os::Fd file = open_output(log_file_);
  ::fchmod(file.get(), 0755);
  os::write_to(file, text, log_file_);
}

}  // namespace muster::jube

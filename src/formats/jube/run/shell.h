// Runs the commands of one workpackage, each in a new shell. What one exports, the next ones get.
#pragma once

#include <string>

#include "base/errors.h"
#include "formats/jube/run/position.h"
#include "formats/jube/run/secret_values.h"
#include "formats/jube/workpackage.h"

namespace muster::jube {

// A `do` or a `prepare`, with all filled in. Its paths are absolute.
struct ShellCommand {
  std::string text;
  std::string dir;
  std::string stdout_file;
  std::string stderr_file;

  // The command's output goes to `work_dir`, and the operation's own `work_dir` starts there.
  static ShellCommand of(const Operation& operation, const Scope& scope,
                         const std::string& work_dir);
};

class CommandFailed : public Error {
 public:
  CommandFailed(const std::string& message, int exit_code)
      : Error(message), exit_code_(exit_code) {}
  int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

class Shell {
 public:
  // `dir` is the workpackage's folder. `changes` must outlive the shell. Commands are also written
  // to `log_file`, unless that is empty. The reason for a failure has no `secrets`.
  Shell(std::string dir, EnvironmentChanges& changes, std::string log_file, SecretValues secrets)
      : dir_(std::move(dir)),
        changes_(changes),
        log_file_(std::move(log_file)),
        secrets_(std::move(secrets)) {}

  // With `keeps_exports`, adds the command's exports to `changes`. Throws CommandFailed or Error.
  void run(const ShellCommand& command, bool keeps_exports);

 private:
  std::vector<std::string> environment_for(const ShellCommand& command) const;
  void take_exports(const std::string& file);
  void log(const ShellCommand& command) const;

  std::string dir_;
  EnvironmentChanges& changes_;
  std::string log_file_;
  SecretValues secrets_;
};

}  // namespace muster::jube

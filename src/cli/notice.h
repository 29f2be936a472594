// One call of the user's `notify` command.
//
// A process of its own makes the call: `muster notice`. So the run loop never waits for the command
// or for the best value, and the command's time limit holds even if the runner is killed.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "cli/common/command.h"
#include "os/file.h"
#include "os/own_program.h"

namespace muster::cli {

inline constexpr std::string_view kNoticeCommand = "notice";

struct Notice {
  std::string command;
  std::string home;  // Where the command runs.
  std::string run_dir;
  std::string event;
  std::string text;     // The best value is still to be added.
  std::string summary;  // A JSON object, likewise, and without the text.
};

class NoticeProcess {
 public:
  // Takes no room on any disk. Throws FatalError.
  NoticeProcess(const os::OwnProgram& program, const Notice& notice);

  // Once it has ended: what went wrong, or "" if nothing did. Does not wait.
  std::optional<std::string> outcome();

 private:
  os::Fd complaint_;
  pid_t pid_ = 0;
  Instant give_up_at_;
};

Exit notice_command(const Words& words);

}  // namespace muster::cli

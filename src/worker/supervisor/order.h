#pragma once

#include <optional>
#include <string>

#include "model/command.h"
#include "model/pipeline.h"
#include "model/progress.h"
#include "text/fields.h"

namespace muster {

// How a request to save gets past a launcher that would not pass it on.
struct SignalRelay {
  std::string launcher;           // The name of its process.
  std::vector<std::string> argv;  // Is given the signal's name and the launcher's pid.
};

// All that a supervisor needs to know to run one attempt.
struct Order {
  TaskId task = 0;
  AttemptStarted start;  // What to record in the journal.
  uint32_t attempt = 1;  // Counts within the task's present folder.
  Command command;
  std::string dir;
  std::optional<Duration> time_limit;
  std::optional<Duration> stall_limit;
  Duration grace{};  // Between TERM and KILL.
  std::optional<SaveProtocol> saves;
  bool is_in_job = false;  // A cluster may signal all of the job's processes at any time.
  CodeOrder code;
  std::vector<FollowedFiles> followed;
  Threads threads = Threads::kUntouched;  // For the host, which turns it into a variable.
  SignalRelay relay;
  std::vector<std::string> hosts;  // Its nodes, if its job has others too.
};

// Applies `change` to each text of the command that may hold a secret.
void change_texts(Command& command, std::string (*change)(std::string));

std::string encode(const Order& order);
Order decode_order(const FieldReader& fields);

}  // namespace muster

// Where each attempt of a run came from: its own record, joined with the notes of record.h.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/task_record.h"
#include "probe/provenance/facts.h"

namespace muster {

struct Attempt {
  TaskId task = 0;
  std::string step;
  std::string label;  // As label_of() gives it.
  std::string dir;
  AttemptStarted start;
  std::optional<Outcome> outcome;
  int number = 0;  // From 1 in the task's present folder. Zero for an attempt before a redo.
  bool is_latest = false;  // The task's results come from this attempt.

  std::string code;  // The label of the code that the attempt ran. Empty if unknown.
  std::vector<Acceptance> acceptances;

  // The command, without secrets. These are empty where the run no longer has it.
  std::string command;
  std::string script;  // What the command gives to a shell, if that has several lines.
  std::string cwd;
  Variables env;
  bool loads_modules = false;

  void take(const Command& what);
  bool has_failed() const;
};

// The attempts are read anew each time, since a run may have too many to keep.
class RunHistory {
 public:
  using Visit = std::function<void(const Attempt& attempt)>;
  // Is asked just before a task's attempts are visited. Commands take long to read.
  using WantsCommand = std::function<bool(TaskId task)>;
  using Reader = std::function<void(const Visit& visit, const WantsCommand& wants_command)>;

  RunHistory(std::string run_dir, Reader reader);

  // By task, and then in order. The first leaves out what Attempt::take() gives.
  void for_each(const Visit& visit, const WantsCommand& wants_command = {}) const {
    reader_(visit, wants_command);
  }
  void for_each_whole(const Visit& visit) const {
    reader_(visit, [](TaskId) { return true; });
  }

  const std::string& run_dir() const { return run_dir_; }
  const std::vector<Facts>& launches() const { return launches_; }
  const std::vector<Facts>& machine(const std::string& host) const;

  // The place of the attempt's launch in launches(). Nothing if none is recorded.
  std::optional<size_t> launch_of(const Attempt& attempt) const;
  // All that is known of the attempt's launch and machine. "gpu" names the models of its cards.
  Facts facts_of(const Attempt& attempt) const;
  std::string models_of(const Attempt& attempt) const;

  // The content of a file that a fact names.
  std::string content_of(const std::string& file, size_t limit) const;

 private:
  std::string run_dir_;
  Reader reader_;
  std::vector<Facts> launches_;
  mutable std::map<std::string, std::vector<Facts>> machines_;  // Those that were asked for.
};

// The names with their counts: "2 × A100, T4".
std::string counted(const std::vector<std::string>& names);
std::vector<std::string> cards_in(const Facts& machine);

}  // namespace muster

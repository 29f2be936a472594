// All that it takes to run one job as HTCondor would, besides its arguments and environment.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/htcondor/classad/expression.h"
#include "model/command.h"

namespace muster::htcondor {

struct JobId {
  int64_t cluster = 1;
  int64_t process = 0;

  auto operator<=>(const JobId&) const = default;
};

// Paths are as written, so relative to the job's initial folder.
struct Transfer {
  bool is_wanted = false;  // The job runs in a scratch folder, and not in its initial one.
  bool takes_executable = false;
  bool keeps_paths = false;
  bool survives_eviction = false;
  bool only_on_success = false;
  std::vector<std::string> inputs;
  std::optional<std::vector<std::string>> outputs;  // Without a list, the new files.
  std::vector<std::string> checkpoints;
  Variables remaps;
};

struct JobOrder {
  JobId id;
  std::string executable;  // As HTCondor stores it: absolute, unless it stays where it is.
  std::string initial_folder;
  std::string input, output, error, log;  // Absolute, or empty for none.
  std::vector<std::string> inherited;     // Patterns of the variables that `getenv` passes on.
  Transfer transfer;

  // Only in an order that is to be run.
  std::string program;                 // The command's first word, unless a container is around it.
  std::vector<std::string> variables;  // The names of the command's own variables.
  // The job runs where no file system may be shared. Only its task's folder comes back, so that is
  // where its outputs and events wait to be delivered.
  bool is_remote = false;
  std::vector<std::string> sources;  // Of a remote job: where each input has been put, or its URL.
  classad::Ad ad;
  classad::Ad site;  // For $$().
};

std::vector<std::string> encode(const JobOrder& order);
JobOrder decode_job_order(std::span<const std::string> words);

bool is_inherited(const JobOrder& order, std::string_view variable);
// Whether Muster or a cluster sets the variable for the task, so that it never depends on `getenv`.
bool is_musters(std::string_view variable);
bool is_url(std::string_view path);
bool can_download(std::string_view url);
// Where a path or a file:// URL is on this machine. Nothing for another URL.
std::optional<std::string> local_path(const JobOrder& order, std::string_view path);

inline constexpr const char* kJobAdFile = ".job.ad";  // In the scratch folder.

inline std::string scratch_folder(const std::string& task_folder) {
  return task_folder + "/scratch";
}

// Of a remote job. While this file is there, what the job has left is still to be delivered.
inline std::string remote_events(const std::string& task_folder) {
  return task_folder + "/events.log";
}

// What a job's policy remembers from one attempt to the next. It lies in the task's folder until
// the job leaves the queue.
struct JobHistory {
  int64_t starts = 0;
  int64_t completions = 0;
  int64_t holds = 0;
  int64_t seconds_run = 0;
  int64_t released_at = 0;  // Seconds since 1970, if the job is held.
  std::string hold_reason;

  static JobHistory load(const std::string& task_folder);
  void save(const std::string& task_folder) const;
  static void forget(const std::string& task_folder);
};

}  // namespace muster::htcondor

// How far one workpackage has come. Each change is a line added to a file in its folder, so after
// any crash the last whole line holds.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace muster::jube {

// Changes to the environment that the workpackage is started in. No value unsets a variable.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

// What a workpackage's commands have handed to Slurm since the last `done_file` came.
struct Submission {
  bool is_made = false;
  std::vector<std::string> jobs;  // "ID" or "ID;CLUSTER". None if sbatch's answer was not seen.
  std::string dir;                // The folder in which the jobs were submitted.
  int64_t since = 0;              // In seconds since 1970.
  size_t operation = 0;

  bool operator==(const Submission&) const = default;
};

struct Position {
  // How far the current operation has come.
  enum class Phase {
    kBefore,
    kBegun,
    kAwaiting,   // The operation's done_file is awaited.
    kAtBarrier,  // The operation is shared, and the step's other workpackages have yet to come.
    kLeading,    // All have come, and this workpackage is to run the operation.
    kHasLed,
  };

  size_t staged = 0;  // How many staging actions are over.
  int cycle = 0;
  size_t operation = 0;
  Phase phase = Phase::kBefore;

  int64_t begun_at = 0;       // In seconds since 1970.
  int64_t output_offset = 0;  // Where the operation's output starts.
  std::string done_file;      // Absolute, as is error_file.
  std::string error_file;
  Submission submission;

  EnvironmentChanges environment;
  int values_cycle = 0;  // The cycle that cycle_values were evaluated for.
  std::map<std::string, std::string> cycle_values;  // Escaped.

  void go_to_next_operation();
};

Position read_position(const std::string& dir);
void save_position(const std::string& dir, const Position& position);

// Lets a workpackage that has failed go on with the command that failed, or that submitted the job.
void prepare_retry(const std::string& dir);

}  // namespace muster::jube

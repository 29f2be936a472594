// The rules by which steps work together while they run, and the checkpoints that pass between
// them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "model/indices.h"
#include "model/metric_spec.h"

namespace muster {

// A step that gets its tasks from the files which another step's tasks write.
struct FollowRule {
  StepIndex step = 0;
  bool only_latest = false;
  bool keeps = false;              // A copy of each checkpoint, for good.
  bool holds = true;               // Without `keeps`: a copy while a task may need one.
  std::optional<Duration> settle;  // How long a checkpoint must stay unchanged.
};

// What a task's supervisor looks out for, on behalf of one follower.
struct FollowedFiles {
  std::string pattern;  // A glob, relative to the task's folder or absolute. Empty links nothing.
  std::string links;    // A folder for hard links to its matches.
};

struct PickRule {
  StepIndex step = 0;
  std::string metric;
  Goal goal = Goal::kMin;
  int top = 1;
  bool is_among_trials = false;  // Of a search, whose stale trials do not compete.
};

struct Halving {
  int first = 1;
  double factor = 3;

  // Hyperband's variations.
  std::vector<int64_t> rungs;    // Unless empty: after how many values the rungs are, ascending.
  bool spares_one_more = false;  // Than the best 1/factor, rounded down.
  bool goes_by_best = false;     // A task is judged by its best value so far.
};

struct StopRule {
  std::optional<StepIndex> judge;  // The follower that has the metric, unless the step itself has.
  std::string metric;
  Goal goal = Goal::kMin;
  std::optional<int> patience;
  double min_delta = 0;
  std::optional<Halving> halving;
};

// How a task is asked to save, and how it asks to be started again.
struct SaveProtocol {
  int signal = 0;
  Duration grace{};
  int exit_code = 0;
};

// How the reason of a follower's task starts if its checkpoint went before it was read.
inline constexpr std::string_view kLostCheckpoint = "its checkpoint was removed or rewritten";

// Tells one version of a checkpoint from the next. That of a folder is its largest file's, so that
// results which are written into the folder do not make it a new checkpoint.
struct FileStamp {
  int64_t size = 0;
  int64_t modified_ns = 0;

  bool operator==(const FileStamp&) const = default;
};

// One version of one file or folder, as one follower step has seen it.
struct CheckpointRecord {
  enum class Fate : uint8_t {
    kTaken,
    kTorn,  // Its writer died while writing it.
    kOpen,  // Still being written. A later record tells what became of the file.
    kVoid,  // Its writer has been redone.
  };

  uint32_t number = 1;   // Among those of its writer, in the order in which they were taken.
  std::string path;      // Relative to the writer's folder, or absolute.
  uint32_t version = 1;  // Among those with its path.
  FileStamp stamp;
  uint64_t sample = 0;  // A digest of part of its content, which survives a copy of the run.
  Fate fate = Fate::kTaken;
  bool is_kept = false;
};

struct Checkpoint : CheckpointRecord {
  StepIndex follower = 0;
  TaskIndex writer = 0;
  std::vector<TaskIndex> judges;  // The follower's tasks for this checkpoint.
  bool is_held = false;
};

}  // namespace muster

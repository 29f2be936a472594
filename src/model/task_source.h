// What the engine asks of a format.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/errors.h"
#include "model/campaign.h"
#include "model/command.h"
#include "model/generator.h"

namespace muster {
namespace search {
class TrialSource;
}

using MetricLookup = std::function<std::optional<double>(TaskIndex task, std::string_view name)>;

// The picks that have been worked out, for an owner to whom tasks that are needed no longer change.
// A format chooses the keys.
struct Picks {
  struct Outcome {
    std::vector<std::vector<TaskIndex>> lists;
    std::exception_ptr failure;
  };
  std::map<std::vector<uint64_t>, Outcome> known;
};

// What is known only when a task is about to start.
struct Launch {
  uint32_t attempt = 1;
  Allocation allocation;
  MetricLookup metric;
  // Whether a checkpoint still holds what its follower saw.
  std::function<bool(const Checkpoint& checkpoint)> is_unchanged;
  bool reads_held_copies = false;
  Picks* picks = nullptr;

  // Without what differs from one attempt to the next.
  static Launch typical(const Request& request, MetricLookup metric, Picks* picks = nullptr) {
    return {.allocation = {request, 1, std::vector<std::string>(request.gpu.count)},
            .metric = std::move(metric),
            .is_unchanged = [](const Checkpoint&) { return true; },
            .picks = picks};
  }
};

// Where a follower looks for one task's checkpoints.
struct CheckpointPlace {
  std::string pattern;  // A glob, relative to the task's folder or absolute.
  // The marker that must exist before a checkpoint is taken. Null if there is none.
  std::function<std::string(const std::string& file)> marker_of;
};

// The task has nothing to work on, and is skipped.
class NothingToDo : public Error {
 public:
  using Error::Error;
};

// For a format whose steps can follow others. Both functions throw Error.
class FollowerSource {
 public:
  virtual ~FollowerSource() = default;

  virtual CheckpointPlace checkpoint_place(const Campaign& campaign, StepIndex follower,
                                           TaskIndex writer) = 0;
  // Adds the follower's tasks for a checkpoint to the campaign, still without ids and folders, and
  // says which gates they have joined.
  virtual std::vector<Membership> grow(Campaign& campaign, CheckpointIndex checkpoint) = 0;
};

class TaskSource {
 public:
  virtual ~TaskSource() = default;

  virtual const std::string& name() const = 0;
  virtual const std::string& home() const = 0;  // As in Campaign.

  // The tasks, still without ids. The engine names each folder that is left empty.
  // `run_dir` may not exist yet. Mistakes go to `diagnostics`.
  virtual Campaign expand(const std::string& run_dir, Diagnostics& diagnostics) = 0;

  // The command as far as it is known before anything has run; the rest stands in `{{ }}`. The
  // preview is the same in every launch unless the description has changed. After a mistake, which
  // goes to `diagnostics`, it has no arguments.
  virtual Command preview(const Campaign& campaign, const Task& task, Diagnostics& diagnostics) = 0;

  // For a large campaign. The result says of each task in turn whether its preview, or a look at
  // the files that it names, may show a mistake that the tasks before it have not. Null if any may.
  virtual std::function<bool(const Task&)> novelty_check(const Campaign&) { return nullptr; }

  // The command to run. Throws NothingToDo, or Error if there is none, as when a metric that it
  // uses is missing.
  virtual Command resolve(const Campaign& campaign, const Task& task, const Launch& launch) = 0;

  // What this attempt reserves, if the task's kind has `first_memory`. Throws Error.
  virtual Bytes memory_for(const Campaign& campaign, const Task& task, uint32_t /*attempt*/) {
    return campaign.kind_of(task).request.memory;
  }

  // For each of the task's gates that a `pick` narrows, the members that are left. Throws as
  // resolve() does.
  virtual std::map<GateIndex, std::vector<TaskIndex>> picked_tasks(const Campaign&, const Task&,
                                                                   const Launch&) {
    return {};
  }

  // Null unless expand() can give steps that follow others.
  virtual FollowerSource* followers() { return nullptr; }

  // Null unless the campaign that expand() has given has a search.
  virtual search::TrialSource* trials() { return nullptr; }

  // The format's own generator for a launch of `campaign`, if it has one. Not in a dry run.
  virtual std::unique_ptr<Generator> make_generator(Campaign&) { return nullptr; }
};

}  // namespace muster

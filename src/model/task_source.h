// What the engine asks of a format.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "base/errors.h"
#include "model/campaign.h"
#include "model/command.h"

namespace muster {

// What is known only when a task is about to start.
struct Launch {
  uint32_t attempt = 1;
  Allocation allocation;
  std::function<std::optional<double>(TaskIndex task, std::string_view name)> metric;
  // Whether a checkpoint still holds what its follower saw.
  std::function<bool(const Checkpoint& checkpoint)> is_unchanged;
  bool reads_held_copies = false;
};

// How a step's tasks are kept from edits to the code.
struct SnapshotRule {
  CodeUse use = CodeUse::kInPlace;
  // What is copied besides the code. An empty list stands for what git tracks.
  std::optional<std::vector<std::string>> globs;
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

class TaskSource {
 public:
  virtual ~TaskSource() = default;

  virtual const std::string& name() const = 0;
  virtual const std::string& home() const = 0;  // As in Campaign.

  // The tasks, still without ids. The engine names each folder that is left empty.
  // Mistakes go to `diagnostics`.
  virtual Campaign expand(Diagnostics& diagnostics) = 0;

  // The command as far as it is known before anything has run; the rest stands in `{{ }}`. It is
  // the same in every launch unless the description has changed. After a mistake, which goes to
  // `diagnostics`, it has no arguments.
  virtual Command preview(const Campaign& campaign, const Task& task, Diagnostics& diagnostics) = 0;

  // The command to run. Throws NothingToDo, or Error if there is none, as when a metric that it
  // uses is missing.
  virtual Command resolve(const Campaign& campaign, const Task& task, const Launch& launch) = 0;

  // For each of the task's gates that a `pick` narrows, the members that are left. Throws as
  // resolve() does.
  virtual std::map<GateIndex, std::vector<TaskIndex>> picked_tasks(const Campaign&, const Task&,
                                                                   const Launch&) {
    return {};
  }

  // The files that describe the campaign, as absolute paths.
  virtual std::vector<std::string> own_files() const = 0;

  // Whether tasks or their fingerprints can change while those files stay as they are.
  virtual bool depends_on_other_files() const { return true; }

  virtual std::vector<SnapshotRule> snapshot_rules() const { return {}; }  // By step.

  // For steps that follow others. Both throw Error. grow() adds the follower's tasks for a
  // checkpoint to the campaign, still without ids and folders, and says which gates they have
  // joined.
  virtual CheckpointPlace checkpoint_place(const Campaign&, StepIndex /*follower*/,
                                           TaskIndex /*writer*/) {
    return {};
  }
  virtual std::vector<Membership> grow(Campaign&, CheckpointIndex) { return {}; }

  // For a format with run folders of its own: the one to resume, or a new one. Creates nothing.
  virtual std::optional<std::string> own_run_folder(bool /*is_new*/) const { return std::nullopt; }
  // Called before expand(). The folder may not exist yet.
  virtual void use_run_folder(const std::string& /*path*/) {}

  // The run is locked, its tasks are stored, and none has been started. Not in a dry run.
  virtual void began(Campaign&) {}
  // An attempt has ended, or the task was withdrawn. Both may add steps, gates and tasks.
  virtual void ended(Campaign&, TaskIndex) {}

  // Asked just before a task would start. A reason keeps it pending until released() names it.
  virtual std::optional<std::string> hold(const Campaign&, TaskIndex) { return std::nullopt; }
  // Whether it holds every task once one has failed. Then none may be asked about early.
  virtual bool stops_at_failure() const { return false; }
  // Asked while tasks are held: after others have ended, and several times a second.
  virtual std::vector<TaskIndex> released(const Campaign&) { return {}; }
};

}  // namespace muster

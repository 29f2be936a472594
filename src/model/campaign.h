// The resolved tasks of a campaign and what they wait for, whatever format described them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "model/command.h"
#include "model/indices.h"
#include "model/metric_spec.h"
#include "model/params.h"
#include "model/pipeline.h"
#include "model/progress.h"
#include "model/resources.h"

namespace muster {

inline constexpr int64_t kMaxTasks = 10'000'000;

enum class GpuWish : uint8_t {
  kStated,     // Also that no card is wanted.
  kOmitted,    // The step could ask for cards, and says nothing of them.
  kInherited,  // Its format has no way to ask, and its tasks see what the shell sees.
};

enum class Until : uint8_t {
  kDone,
  kStarted,
  kEnded,
  kNothing,  // The gate only names the writer of a follower's checkpoint.
};

enum class Searched : uint8_t {
  kNo,
  kYes,      // The step gets tasks as a search draws trials.
  kDecides,  // And they belong to one trial each, and lead to its metric.
};

struct Step {
  std::string name;
  std::optional<int> max_parallel;
  Params assumed;  // What tasks had before these parameters were added.
  Threads threads = Threads::kUntouched;
  GpuWish gpu_wish = GpuWish::kStated;
  // Stands for its campaign, name and command in every run. Zero if its format does not tell.
  uint64_t command_number = 0;

  // The earlier steps that its tasks wait for. A format without Until::kStarted leaves this empty.
  std::vector<std::pair<StepIndex, Until>> needs;
  std::optional<FollowRule> follows;
  std::optional<PickRule> pick;
  std::optional<StopRule> stop;
  // A follower has no tasks at first. This is the kind that they are expected to have.
  std::optional<KindIndex> expected_kind;

  Searched searched = Searched::kNo;
  Params expected_params;     // Of a task that a search might give the step.
  int64_t tasks_to_come = 0;  // How many more of those may run at once.

  // For messages: where the step begins, and where each of its settings stands.
  SourceSpan span;
  std::map<std::string, SourceSpan, std::less<>> setting_spans;

  const SourceSpan& span_of(std::string_view setting) const {
    const auto found = setting_spans.find(setting);
    return found != setting_spans.end() ? found->second : span;
  }
};

// What many tasks of one step have in common.
struct Kind {
  StepIndex step = 0;
  Request request;
  // The first attempt's, where memory depends on the attempt. A later one then gets another kind.
  std::optional<Bytes> first_memory;
  std::optional<Duration> time_limit;
  std::optional<Duration> stall_limit;
  int retries = 0;
  int priority = 0;
  std::optional<SaveProtocol> saves;
  std::vector<MetricSpec> metrics;

  uint64_t id = 0;  // A digest of the rest, which stands for this kind in the store.
};

// Tasks that are waited for together. All that wait for the same tasks share one gate, so that N
// tasks after M cost N + M and not N x M.
struct Gate {
  StepIndex step = 0;
  Until until = Until::kDone;
  std::vector<TaskIndex> members;
  // This gate counts for a task only while the gate at this index in Task::gates has no members.
  std::optional<uint32_t> stands_in_for;
  bool awaits_search = false;  // Any new trial may join the gate.
};

struct Membership {
  TaskIndex task = 0;
  GateIndex gate = 0;
};

// What one launch does with a task.
enum class Part : uint8_t {
  kSelected,
  kLeftOut,  // The task is not started.
  kRemoved,  // The campaign no longer has the task, though it may still be running.
};

struct Task {
  // From the campaign's description.
  KindIndex kind = 0;
  Params params;
  std::vector<GateIndex> gates;  // Their members are of earlier steps.
  std::optional<CheckpointIndex> checkpoint;

  // From the run.
  TaskId id = 0;
  std::string folder;        // Relative to the run.
  uint64_t fingerprint = 0;  // Of what the task would run now.
  Progress progress;
  Part part = Part::kSelected;
  uint8_t quick_restarts = 0;  // In a row, in this launch.
  Staleness::Cause outdated_by = Staleness::Cause::kNone;

  bool is_stale() const {
    return progress.has_result() &&
           (outdated_by != Staleness::Cause::kNone || progress.differs_from(fingerprint));
  }
  // Whether the task appears in counts, lists and picks.
  bool counts() const { return part != Part::kRemoved && !progress.is_dropped(); }
  // Whether this launch has yet to see the task to its end.
  bool is_unfinished() const { return part == Part::kSelected && !has_ended(progress.state); }
};

struct Campaign {
  std::string name;
  std::string home;                    // The folder that its relative paths start from. Absolute.
  std::string run_dir;                 // Absolute.
  std::vector<std::string> own_files;  // The files that describe the campaign. Absolute.
  // Whether tasks or their fingerprints can change while `own_files` stay as they are.
  bool depends_on_other_files = true;
  // By step. Empty for a format whose commands are not the user's own.
  std::vector<SnapshotRule> snapshot_rules;
  std::optional<int64_t> max_failures;
  std::optional<std::string> notify;  // A shell command. An empty one overrules the config's.
  bool is_searching = false;          // More trials are to come, in this launch or a later one.

  std::vector<Step> steps;
  std::deque<Kind> kinds;
  std::deque<Task> tasks;
  std::vector<Gate> gates;
  std::deque<Checkpoint> checkpoints;
  std::vector<std::string> experiment_params;  // Tasks that agree on these belong together.
  std::vector<std::string> results;            // The default view of results, as "KEY=VALUE".

  const Kind& kind_of(const Task& task) const { return kinds[task.kind]; }
  const Step& step_of(const Task& task) const { return steps[kind_of(task).step]; }
  std::string dir_of(const Task& task) const { return run_dir + "/" + task.folder; }
  std::string label_of(const Task& task) const {
    return muster::label_of(step_of(task).name, task.params);
  }

  bool is_waived(const Task& task, GateIndex gate) const {
    const auto& place = gates[gate].stands_in_for;
    return place && !gates[task.gates[*place]].members.empty();
  }

  bool has_active_judge(const Checkpoint& checkpoint) const;
  // Where a checkpoint was written, and where tasks read it: there, or in its kept copy. Both are
  // absolute.
  std::string origin_of(const Checkpoint& checkpoint) const;
  std::string file_of(const Checkpoint& checkpoint) const;
  // While a checkpoint is held, tasks read the held copy instead. That path is no part of their
  // fingerprints.
  std::string source_of(const Checkpoint& checkpoint) const;
  std::string held_file_of(const Checkpoint& checkpoint) const;
  std::string held_folder_of(TaskIndex writer, StepIndex follower) const;

  // Finds `kind`, or adds it and fills in its id.
  KindIndex intern(Kind kind);

 private:
  std::map<uint64_t, KindIndex> kind_by_id_;
};

// Stands for how metrics are read, so that stored values can be told from outdated ones.
// Goals have no part in that, though they had in format 1.
uint64_t digest_of(const std::vector<MetricSpec>& metrics, bool with_goals = false);

}  // namespace muster

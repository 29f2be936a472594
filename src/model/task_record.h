// Tasks as a run folder remembers them, which needs no campaign file.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.h"
#include "model/command.h"
#include "model/metric_spec.h"
#include "model/params.h"
#include "model/pipeline.h"
#include "model/progress.h"
#include "model/resources.h"

namespace muster {

struct MetricValue {
  std::string name;
  double value = 0;  // Reduced.
  double latest = value;
  double best = value;
};

struct MetricValues {
  std::vector<MetricValue> found;
  std::vector<std::string> problems;  // Why others are missing, where more can be said.
  uint64_t specs = 0;                 // digest_of() the specs that they were read by.

  // By its name, or as an expression writes just one of the names.
  std::optional<double> find(std::string_view name) const;
  std::vector<std::string> names() const;

  // A problem starts with its metric's name, or with this if it concerns a whole log.
  static constexpr std::string_view kOfLog = "*: ";

  // How the problem starts if something was there, but no number.
  static std::string text_found_for(const MetricSpec& spec) { return spec.name + ": found "; }

  // Whether the task gave text for a metric that may be text.
  bool is_text(const MetricSpec& spec) const {
    return spec.may_be_text && std::ranges::any_of(problems, [&](const std::string& problem) {
             return problem.starts_with(text_found_for(spec));
           });
  }
};

// What a launch leaves for later commands to know.
struct RunRecord {
  std::string name;
  std::vector<std::string> steps;
  std::vector<std::string> experiment_params;
  std::vector<std::string> results;  // As in Campaign.
  std::vector<std::string> search;   // See search/trials/rule.h. Empty without one.
  std::vector<std::string> cards;    // The ids of the cards that the run may use.

  // How to read the campaign again. No file after a one-liner.
  std::string campaign_file;  // Relative to the run, so that the two can move together.
  std::vector<std::string> overrides;
  std::string format;                       // The name of its entry in the table of formats.
  std::vector<std::string> format_options;  // "FLAG=VALUE"
  std::string place;
  std::vector<std::string> workers;    // As in PlaceOptions::worker_words.
  std::vector<std::string> own_files;  // Relative to the run.
  std::string own_files_digest;        // Empty if other files have a say too.

  Timestamp began;
  std::string home;               // The campaign's folder, relative to the run.
  std::string python;             // The Python environment of the shell.
  std::vector<std::string> code;  // The lines of a Listing of the code.
  std::vector<std::string> made;  // Files of the code that appeared while tasks ran.
};

struct KindRecord {
  Request request;
  int retries = 0;
  std::vector<MetricSpec> metrics;
  std::string waits_for;  // Why its ready tasks do not start, when the runner last looked.
  Duration time_to_save{};
};

using KindRecords = std::map<uint64_t, KindRecord>;

// By the writer's id and the follower step, in the order of their numbers.
using CheckpointRecords = std::map<std::pair<TaskId, std::string>, std::vector<CheckpointRecord>>;

// How many bytes of each supervisor's journal the store has taken in.
using JournalOffsets = std::map<std::string, int64_t>;

struct TaskRecord {
  TaskId id = 0;
  std::string step;
  Params params;
  Key first_key;  // The task's first identity. A parameter with `was` gives it another.
  std::string folder;
  uint64_t kind = 0;
  uint64_t fingerprint = 0;
  bool removed = false;  // The campaign no longer has the task.
  Progress progress;
  std::string reason;
  std::string batch;  // As in Queued, while a cluster has the task.
  std::string job;    // The cluster's id of its latest job.

  // Of the latest attempt in its present folder.
  std::optional<AttemptStarted> start;
  std::optional<Outcome> outcome;
  std::optional<MetricValues> metrics;

  std::optional<Command> command;  // Only where it was asked for.

  Origin origin;  // Of the latest attempt.
  Staleness staleness;
  Params picked;     // As in Command. Only a view has it.
  std::string code;  // A view's label of the code that the task ran. Empty if that is unknown.
  bool is_cleaned = false;  // `muster clean` has removed its outputs. Only a view knows.

  bool is_pruned() const { return progress.is_pruned; }
  bool is_stale() const {
    return !removed && progress.has_result() && (staleness || progress.differs_from(fingerprint));
  }
  std::string stale_reason() const;  // Empty unless the task is stale.

  // As apply(), and keeps the reason and the latest attempt in step.
  bool take(const Event& event, int retries);

  // How long the latest attempt took, or has taken by `now`.
  std::optional<Duration> duration(Timestamp now) const;
};

using VisitRecord = std::function<void(TaskRecord&)>;
using ForEachRecord = std::function<void(const VisitRecord&)>;

// The user's word that a change does not matter to an attempt's result.
struct Acceptance {
  TaskId task = 0;
  uint32_t serial = 0;
  Timestamp at;
  std::string user;
  std::string change;  // Why the task was stale.
  std::string note;
};

// A count of tasks that a summary would show alike.
struct TaskTally {
  std::string step;
  uint64_t kind = 0;
  State state = State::kPending;
  std::string reason;
  int64_t count = 0;
  Duration time{};  // Of their latest attempts, in sum.
};

// A task with all that it takes to show it.
struct TaskView {
  const TaskRecord& record;
  const KindRecord& kind;
  std::string dir;  // Absolute.
};

}  // namespace muster

// The resolved tasks of a campaign and what they wait for, whatever format described them.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "model/metric_spec.h"
#include "model/params.h"
#include "model/progress.h"
#include "model/resources.h"

namespace muster {

// Places in a Campaign's lists. Unlike ids, they mean nothing to the next launch.
using StepIndex = uint32_t;
using KindIndex = uint32_t;
using TaskIndex = uint32_t;
using GateIndex = uint32_t;

inline constexpr int64_t kMaxTasks = 10'000'000;

struct Step {
  std::string name;
  std::optional<int> max_parallel;
  Params assumed;  // What tasks had before these parameters were added.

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
  std::optional<Duration> time_limit;
  int retries = 0;
  int priority = 0;
  std::vector<MetricSpec> metrics;

  uint64_t id = 0;  // A digest of the rest, which stands for this kind in the store.
};

enum class Until : uint8_t { kDone, kStarted, kEnded };

// Tasks that are waited for together. All that wait for the same tasks share one gate, so that N
// tasks after M cost N + M and not N x M.
struct Gate {
  StepIndex step = 0;
  Until until = Until::kDone;
  std::vector<TaskIndex> members;
};

// What one launch does with a task.
enum class Part : uint8_t {
  kSelected,
  kLeftOut,  // It is not started.
  kRemoved,  // The campaign no longer has it. It is here only because it is still running.
};

struct Task {
  // From the campaign's description.
  KindIndex kind = 0;
  Params params;
  std::vector<GateIndex> gates;  // Their members come before this task.

  // From the run.
  TaskId id = 0;
  std::string folder;        // Relative to the run.
  uint64_t fingerprint = 0;  // Of what it would run now.
  Progress progress;
  Part part = Part::kSelected;

  bool is_stale() const {
    return has_succeeded(progress.state) && progress.fingerprint != fingerprint;
  }
};

struct Campaign {
  std::string name;
  std::string home;     // The folder that its relative paths start from. Absolute.
  std::string run_dir;  // Absolute.
  std::vector<Step> steps;
  std::vector<Kind> kinds;
  std::deque<Task> tasks;
  std::vector<Gate> gates;

  const Kind& kind_of(const Task& task) const { return kinds[task.kind]; }
  const Step& step_of(const Task& task) const { return steps[kind_of(task).step]; }
  std::string dir_of(const Task& task) const { return run_dir + "/" + task.folder; }
  std::string label_of(const Task& task) const {
    return muster::label_of(step_of(task).name, task.params);
  }

  // Finds `kind`, or adds it and fills in its id.
  KindIndex intern(Kind kind);

 private:
  std::map<uint64_t, KindIndex> kind_by_id_;
};

// Stands for how metrics are read, so that stored values can be told from outdated ones.
uint64_t digest_of(const std::vector<MetricSpec>& metrics);

}  // namespace muster

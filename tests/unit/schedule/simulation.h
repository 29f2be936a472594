// Runs the real scheduler on a clock that jumps from event to event.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "schedule/scene.h"

namespace muster {

struct Job {
  double duration = 0;
  std::optional<TaskIndex> after;  // It is ready once that task has run for `delay`.
  double delay = 0;
};

struct Record {
  double ready = 0;
  double start = -1;  // If it never did.
  double end = 0;
  std::vector<std::string> cards;
};

// `jobs` has an entry for each of the scene's tasks. The scheduler hears how long those took that
// have parameters.
inline std::vector<Record> simulate(Scene& scene, const std::vector<Job>& jobs) {
  struct Happening {
    TaskIndex task;
    bool is_end;
  };
  std::multimap<double, Happening> future;
  std::multimap<TaskIndex, TaskIndex> followers;
  for (TaskIndex task = 0; task < jobs.size(); ++task) {
    if (const auto after = jobs[task].after) {
      followers.emplace(*after, task);
    } else {
      future.emplace(jobs[task].delay, Happening{task, false});
    }
  }

  std::vector<Record> records(jobs.size());
  while (!future.empty()) {
    const double now = future.begin()->first;
    for (; !future.empty() && future.begin()->first == now; future.erase(future.begin())) {
      const auto [task, is_end] = future.begin()->second;
      is_end ? scene.scheduler().release(task) : scene.scheduler().enqueue(task);
      (is_end ? records[task].end : records[task].ready) = now;
      if (!is_end) continue;
      scene.campaign.tasks[task].progress.state = State::kDone;
      if (scene.campaign.tasks[task].params != Params())
        scene.forecast().note_time(task, in_seconds(jobs[task].duration));
    }
    scene.forecast().revise();
    const MachineView machine{Instant() + in_seconds(now)};
    for (const auto& [task, allocation] : scene.scheduler().decide(scene.gpus, machine).start) {
      records[task].start = now;
      records[task].cards = allocation.cards;
      future.emplace(now + jobs[task].duration, Happening{task, true});
      for (auto [at, end] = followers.equal_range(task); at != end; ++at) {
        future.emplace(now + jobs[at->second].delay, Happening{at->second, false});
      }
    }
  }
  return records;
}

}  // namespace muster

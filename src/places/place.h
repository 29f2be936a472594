// A place where tasks can run: one entry of the table in places/table/table.cpp.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "model/run_observer.h"
#include "worker/executor.h"
#include "worker/gpu_allocator.h"

namespace muster {

// Where a queue keeps its files. Unless this exists, no reader of the run asks a queue anything.
inline std::string jobs_folder(const std::string& run_dir) { return run_dir + "/.muster/jobs"; }

// The memory of a site's cards, by a name in lower case that tells them. "" is for all the rest.
using CardSizes = std::map<std::string, Bytes>;

// What the user says about a cluster's long-lived workers. The sizes are of each one.
struct WorkerWishes {
  std::optional<int> count;  // Zero for a job for each task or bundle.
  std::optional<int> cpus;
  std::optional<int> gpus;
  std::optional<Bytes> memory;
  std::optional<Duration> time;
  std::optional<Duration> idle;
};

// What the user says about a place, for all tasks.
struct SiteSettings {
  Variables settings;            // Passed through, except for `setup`.
  std::optional<Duration> poll;  // Between queries.
  std::optional<int> bundle;     // Tasks in a job.
  CardSizes cards;
  WorkerWishes workers;
};

class Cluster;
struct Place;

// What a cluster has given to a shell or a script on this node.
struct NodeAllocation {
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  int nodes = 1;
  bool has_gpus = false;
  std::string job;    // Tells the allocation from others on the node.
  std::string place;  // The name of the place that fills all of its nodes, if there is one.
  // Prepares for a run's tasks, and gives what tells each of its own share. May be null.
  std::function<std::function<void(Order&)>(const std::string& run_dir)> share_out;
};

// What the user has chosen about places.
struct PlaceOptions {
  const Place* place = nullptr;  // Where the launch starts tasks. Null for this machine.
  std::map<std::string, SiteSettings> sites;  // By the place's name.
  GpuOptions gpus;
  NodeAllocation allocation;              // Of this process. It sets no limit outside one.
  std::vector<std::string> worker_words;  // The command line's wishes, for later launches.
  bool submits_ahead = false;             // To a queue, so that the run can finish with no runner.
  // The runner has been fed, and goes on. So what the place refuses fails, and does not end the
  // run.
  bool has_had_tasks = false;
};

// All that an executor is made from. The context outlives the executor.
struct ExecutorContext {
  std::string run_dir;   // The folder may not exist yet.
  std::string journals;  // The supervisors' folder.
  // Empty unless the run is being launched. The campaign's tasks have ids from Executor::begin()
  // on.
  const Campaign& campaign;
  RunObserver& observer;
  PlaceOptions options;
  std::function<void()> commit;  // Makes the store safe. Null for a reader of the run.

  SiteSettings site_of(const std::string& place) const {
    const auto found = options.sites.find(place);
    return found != options.sites.end() ? found->second : SiteSettings();
  }
};

// Only `name`, `open` and `has_task` must be given.
struct Place {
  std::string name;  // After --on.
  std::function<std::unique_ptr<Executor>(const ExecutorContext&)> open;
  std::function<bool(const TaskRecord&)> has_task;  // Whether an active task is at this place.

  std::string title;      // For people.
  bool is_queue = false;  // As Executor::is_queue().
  std::string program;    // A program that must be on the PATH for a launch.

  // For a place that can have workers.
  std::function<std::unique_ptr<Cluster>()> make_cluster;
  bool needs_workers = false;  // Its jobs cost too much for a task to have its own.
  // Its nodes are held already, for a time that no new worker can renew. Nobody names such a place,
  // and a run does not stay there.
  bool is_allocation = false;

  // For a place that takes settings under its name, in a campaign and in the user's config file.
  // Gives the key in its usual form. Throws Error for no such key, or for one that Muster sets.
  std::function<std::string(std::string_view written)> setting_key;
  std::string example_setting;

  // Removes the place's files from the jobs_folder() of a run in which no task is active.
  std::function<void(const std::string& run_dir)> clear_away;
  // What `muster job` does inside one of the place's jobs. Gives the exit code.
  std::function<int(const std::string& folder, int index, const std::string& id)> run_job;
  // Nothing unless this process is inside an allocation.
  std::function<std::optional<NodeAllocation>()> own_allocation;
};

inline bool uses_workers(const PlaceOptions& options) {
  if (options.place == nullptr || !options.place->make_cluster) return false;
  const auto site = options.sites.find(options.place->name);
  return options.place->needs_workers ||
         (site != options.sites.end() && site->second.workers.count > 0);
}

}  // namespace muster

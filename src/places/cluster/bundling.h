// Turns tasks into jobs, and like jobs into submissions. Touches no file.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "places/cluster/protocol/cluster.h"
#include "places/place.h"

namespace muster {

struct JobPlace {
  std::string submission;
  int job = 0;
};

struct Batch {
  Manifest manifest;  // What all of the batch's submissions have in common.
  std::string name;
  std::string campaign;
  std::string program;
  std::vector<JobTask> job_tasks;  // A task comes after those that it needs.
};

struct PackedBatch {
  struct Refusal {
    std::vector<TaskId> tasks;
    ExecutorNews::Warning reason;
  };

  std::vector<Submission> submissions;  // In the order in which they must be sent.
  std::vector<Refusal> refused;
};

// What is passed through to the cluster: the task's own settings, and the site's defaults for all
// that the campaign leaves unsaid. Throws Error.
Variables settings_of_job(const JobTask& task, const std::string& campaign, const Cluster& cluster,
                          const SiteSettings& site);

// How many tasks with this request can share one card, as far as can be told without one.
int tasks_per_card(const GpuRequest& request);

// What is passed through was written for one task, so there would be too few resources for several.
bool sets_resources(const Variables& settings);

class Bundler {
 public:
  // Notes which job has a task, for the tasks that need it.
  void note(TaskId task, JobPlace place) { places_[task] = std::move(place); }

  PackedBatch pack(Batch batch, const Cluster& cluster, const SiteSettings& site,
                   const SiteLimits& limits);

 private:
  void link(Submission& submission);

  std::map<TaskId, JobPlace> places_;
  std::map<std::string, std::string> last_throttled_;  // By step.
};

}  // namespace muster

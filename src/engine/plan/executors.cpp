#include "engine/plan/executors.h"

#include <unistd.h>

#include <algorithm>

#include "base/secrets.h"
#include "os/path.h"
#include "places/htcondor/htcondor.h"
#include "places/slurm/slurm.h"

namespace muster {

std::unique_ptr<Cluster> make_cluster(Place place) {
  return place == Place::kSlurm ? slurm::make_cluster() : htcondor::make_cluster();
}

Executors::Executors(std::string run_dir, std::string journals, bool on_network,
                     ClusterOptions options, std::function<void()> commit)
    : run_dir_(std::move(run_dir)),
      options_(std::move(options)),
      commit_(std::move(commit)),
      local_(std::move(journals), on_network) {}

ClusterExecutor& Executors::cluster(Place place) {
  if (const auto found = clusters_.find(place); found != clusters_.end()) return found->second;
  ClusterExecutor::Options options{run_dir_, options_.sites[place], options_.campaign,
                                   options_.submits_ahead, commit_};
  return clusters_.try_emplace(place, place, make_cluster(place), std::move(options)).first->second;
}

bool Executors::has_jobs_to_remove() const {
  return std::ranges::any_of(clusters_,
                             [](const auto& entry) { return entry.second.has_jobs_to_remove(); });
}

void Executors::adopt(const TaskRecord& task) {
  task.batch.empty() ? local_.adopt(task) : cluster(place_of_batch(task.batch)).adopt(task);
}

void Executors::stop(TaskId task, Urgency urgency) {
  local_.stop(task, urgency);
  for (auto& [place, cluster] : clusters_) cluster.stop(task, urgency);
}

void Executors::prepare(os::Poller& poller) {
  local_.prepare(poller);
  for (auto& [place, cluster] : clusters_) cluster.prepare(poller);
}

std::vector<Event> Executors::collect(const os::Poller& poller) {
  std::vector<Event> events = local_.collect(poller);
  for (auto& [place, cluster] : clusters_)
    std::ranges::move(cluster.collect(poller), std::back_inserter(events));
  return events;
}

void clear_away_jobs(const std::string& jobs_folder) {
  for (const std::string& name : os::list_folder(jobs_folder)) {
    const std::string path = os::join_path(jobs_folder, name);
    if (os::is_symlink(path)) continue;
    // A job that starts late finds no manifest, and so never looks for the rest.
    os::remove_file(path + "/manifest");
    // HTCondor still writes to these, or waits for them, as its last jobs leave.
    if (os::exists(path + "/job.dag")) {
      os::remove_file(path + "/environment");
      continue;
    }
    for (const std::string& file : os::list_folder(path)) {
      const std::string inner = os::join_path(path, file);
      const bool tells_something =
          file.ends_with(".log") && os::status_of(inner).value_or(os::FileStatus()).size > 0;
      const std::string text = file == "job.sub" ? os::read_file(inner).value_or("") : "";
      if (!tells_something && (text.empty() || mask_secrets(text) != text)) os::remove_file(inner);
    }
    if (::rmdir(path.c_str()) != 0) os::remove_file(path);
  }
  ::rmdir(jobs_folder.c_str());
}

}  // namespace muster

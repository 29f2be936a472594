// All the places where a run's tasks may be, as one. A launch starts tasks in one of them, and
// adopts tasks in any.
#pragma once

#include <map>
#include <memory>

#include "places/cluster/cluster_executor.h"
#include "worker/host.h"

namespace muster {

std::unique_ptr<Cluster> make_cluster(Place place);

struct ClusterOptions {
  std::map<Place, SiteSettings> sites;
  std::string campaign;
  bool submits_ahead = false;  // So that the run can finish with no runner.
};

class Executors : public Executor {
 public:
  // `commit` is null for a reader.
  Executors(std::string run_dir, std::string journals, bool on_network, ClusterOptions options,
            std::function<void()> commit);

  HostExecutor& local() { return local_; }
  ClusterExecutor& cluster(Place place);
  std::map<Place, ClusterExecutor>& clusters() { return clusters_; }  // Those in use.
  bool has_jobs_to_remove() const;

  void adopt(const TaskRecord& task) override;
  void stop(TaskId task, Urgency urgency) override;
  void prepare(os::Poller& poller) override;
  std::vector<Event> collect(const os::Poller& poller) override;
  void tidy() override { local_.tidy(); }

 private:
  std::string run_dir_;
  ClusterOptions options_;
  std::function<void()> commit_;
  HostExecutor local_;
  std::map<Place, ClusterExecutor> clusters_;
};

// Once no task is at a cluster. Keeps what the cluster itself has written about the jobs.
void clear_away_jobs(const std::string& jobs_folder);

}  // namespace muster

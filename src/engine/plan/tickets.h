// Makes tasks ready for a cluster, where their commands can no longer be worked out.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/plan/plan.h"
#include "places/cluster/job_task.h"
#include "schedule/dependencies.h"

namespace muster {

class TicketMaker {
 public:
  using OrderMaker = std::function<Order(uint32_t attempt, int first_port)>;

  // The references must outlive this.
  TicketMaker(const Campaign& campaign, const LaunchOptions& options,
              std::map<std::string, Duration> usual_times);

  JobTask make(const Task& task, const OrderMaker& make_order, std::vector<NeededTask> needs);
  void note_success(const Task& task, Duration duration);

 private:
  int next_ports(int count);

  const Campaign& campaign_;
  const LaunchOptions& options_;
  std::map<std::string, Duration> usual_times_;
  int next_port_;
};

// Sums up all that the campaign and the site's settings ask of the cluster for this task.
std::string terms_for(const Campaign& campaign, TaskSource& source, const LaunchOptions& options,
                      const Task& task);

// The unfinished tasks that a waiting task needs, if a cluster can do the waiting for it: all of
// them must be among those for which `is_submitted` holds, and nothing that they do may change its
// command.
std::optional<std::vector<NeededTask>> needs_for_cluster(
    const Campaign& campaign, TaskSource& source, const Task& task,
    const std::function<bool(TaskIndex)>& is_submitted);

// What a launch would submit at once, as text.
std::vector<std::string> describe_submissions(const Campaign& campaign, TaskSource& source,
                                              const Dependencies& dependencies,
                                              const LaunchOptions& options,
                                              std::map<std::string, Duration> usual_times,
                                              RunObserver& observer);

// Leaves out the container if the launch has none, and finds an image that is a file.
void place_container(const Campaign& campaign, const LaunchOptions& options, Container& container);

}  // namespace muster

// Makes assignments ready for a cluster's job, in which no command can be worked out any more.
#pragma once

#include <string>

#include "places/cluster/cluster_link.h"

namespace muster {

class JobTaskMaker {
 public:
  explicit JobTaskMaker(ClusterLink& link);

  void keep_to(const Capacity& capacity) { capacity_ = capacity; }

  JobTask make(const Assignment& assignment);  // Throws Error.
  // For a worker, which gives a task back after one attempt. Throws Error.
  JobTask make_for_one_attempt(const Assignment& assignment);

  // Sums up all that the campaign and the site's settings ask of the cluster for the task.
  std::string terms_for(Order preview, int retries) const;

 private:
  JobTask without_orders(const Assignment& assignment) const;
  void add_orders(const Assignment& assignment, int most_later, JobTask& job_task);
  int cards_of_node(const Assignment& assignment, JobTask job_task);
  int next_ports(int count);

  ClusterLink& link_;
  Capacity capacity_;
  int next_port_;
};

}  // namespace muster

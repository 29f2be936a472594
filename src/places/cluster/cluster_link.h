// What the parts of a ClusterExecutor share.
#pragma once

#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "places/cluster/comebacks.h"
#include "places/cluster/pace.h"
#include "places/cluster/protocol/cluster.h"
#include "places/place.h"

namespace muster {

struct ClusterLink {
  std::unique_ptr<Cluster> cluster;
  const ExecutorContext& context;
  SiteSettings site = context.site_of(cluster->name());
  Pace pace{site.poll};
  Comebacks comebacks;
  std::optional<SiteLimits> limits;  // Once they have been asked for.
  bool wants_limits = false;         // They are to be asked for, or asked for again.
  bool is_for_workers = false;

  // What is yet to be told or done.
  std::vector<Event> events;
  ExecutorNews news;
  std::vector<std::string> unwanted_jobs;

  std::set<std::string> warned_of;  // So that a thousand jobs with one fault draw one warning.

  bool is_reader() const { return !context.commit; }  // A reader changes no file.
};

// A command that submits holds a lock. A command that a killed runner has left must end before the
// absence of its jobs means anything.
bool is_being_submitted_to(const std::string& run_dir);
// Gives the lock.
os::Fd await_submitters(const std::string& run_dir, const std::stop_token& stop);

}  // namespace muster

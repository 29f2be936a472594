// What a site has, and what it allows one job.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "places/cluster/protocol/cluster.h"
#include "places/slurm/gres.h"

namespace muster::slurm {

// The value after "KEY=" or "KEY = " in what scontrol shows.
std::string_view value_in(std::string_view text, std::string_view key);

// Like nodes of one partition.
struct NodeGroup {
  std::string partition;
  std::string names;  // As in "n[1-4]".
  int cpus = 0;
  std::optional<Bytes> memory;
  std::vector<Gpus> gpus;
  std::vector<std::string> features;
};

// The fields that Site's functions expect.
inline constexpr std::string_view kNodeFields = "%R|%c|%m|%G|%N|%f";
inline constexpr std::string_view kLimitFields =
    "MaxTRESMins,MaxWall,MaxTRES,MaxTRESPerNode,GrpTRES";

// Where the settings leave a choice to Slurm, all that it might choose counts.
class Site {
 public:
  void take_partitions(std::string_view lines);  // Of scontrol.
  void take_nodes(std::string_view rows);        // Of sinfo.
  // Of sacctmgr: NAME, and ACCOUNT|DEFAULT-QOS|QOS-LIST, before any number of limits.
  void take_qos(std::string_view rows);
  void take_associations(std::string_view rows);

  JobLimits limits_for(const Variables& settings) const;
  bool gives_whole_nodes(const Variables& settings) const;
  std::vector<NodeGroup> nodes_for(const Variables& settings) const;

 private:
  struct Partition {
    JobLimits limits;
    std::string qos;
    bool is_exclusive = false;
  };
  struct Association {
    std::string account;
    std::vector<std::string> usual_qos;
    JobLimits limits;
  };

  std::vector<std::string> partitions_for(const Variables& settings) const;
  JobLimits limits_of_qos(const std::string& name) const;
  JobLimits limits_of_partition(const std::string& name) const;

  std::map<std::string, Partition> partitions_;
  std::string default_partition_;
  std::vector<NodeGroup> nodes_;
  std::map<std::string, JobLimits> qos_;
  std::vector<Association> associations_;
};

}  // namespace muster::slurm

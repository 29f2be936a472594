// A submit file as a campaign of one step.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/htcondor/destination.h"
#include "formats/htcondor/job_order.h"
#include "formats/htcondor/machine.h"
#include "formats/htcondor/site.h"
#include "formats/htcondor/submit_file.h"
#include "model/task_source.h"

namespace muster::htcondor {

inline constexpr const char* kStarterCommand = "htcondor-job";

struct SourceOptions {
  Additions additions;
  Site site;
  std::vector<std::string> waived;  // As for Clause::is_waived().
  std::vector<MetricSpec> metrics;
  Destination place = Destination::kHere;
  bool is_dry_run = false;
  bool uses_containers = true;
  bool pool_shares_no_files = false;  // The user's config says so.
  Duration grace{};
  int cpus = 1;
  Bytes memory;
  std::function<std::vector<Gpu>()> find_gpus;  // Called only if some job needs to know.
  // Puts what a remote job has left in its task's folder where the job wants it.
  std::function<void(const JobOrder& order, const std::string& task_folder)> deliver;
};

// Nothing in the file is looked at before TaskSource::expand().
std::unique_ptr<TaskSource> make_source(std::shared_ptr<const SourceFile> file,
                                        SourceOptions options);

}  // namespace muster::htcondor

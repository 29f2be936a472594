// The jobs of a submit file in order, and the parameters that tell them apart.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/htcondor/expander.h"
#include "formats/htcondor/job_order.h"
#include "formats/htcondor/submit_file.h"
#include "model/params.h"

namespace muster::htcondor {

struct Roster {
  struct Entry {
    uint32_t batch = 0;
    uint32_t number = 0;    // Within the batch.
    uint64_t identity = 0;  // Stays the same when other jobs are added.
    JobId place;            // The number that condor_submit would give the job, from cluster 0.
  };

  std::vector<Entry> entries;
  std::vector<Params> params;  // One for each entry.
  Params assumed;              // As in Step.
  std::vector<std::string> names;
};

// A job's parameters are its queue variables, the macros of the command line, and those that differ
// between `queue` statements. Jobs that agree on all of these are numbered as `repeat`.
Roster roster_of(const SubmitFile& file);

// The identity that a job had in a launch whose parameters were `names`. Nothing if it cannot have
// been there, since it lacks the assumed value of a parameter that has been added.
std::optional<uint64_t> earlier_identity(const Roster& roster, size_t job,
                                         const std::vector<std::string>& names);

Position position_of(const SubmitFile& file, const Roster::Entry& entry, JobId number);

// Whether results have a column of this name already.
bool is_reserved(std::string_view name);

}  // namespace muster::htcondor

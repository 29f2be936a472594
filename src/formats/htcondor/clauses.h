// The conditions that a job sets on where it runs, one by one.
#pragma once

#include <string>
#include <vector>

#include "formats/htcondor/classad/evaluator.h"
#include "formats/htcondor/job.h"
#include "formats/htcondor/machine.h"

namespace muster::htcondor {

struct Clause {
  enum class Origin {
    kRequirements,
    kGpus,     // require_gpus and the gpus_* limits, which each GPU must meet.
    kRequest,  // request_disk, or a site's own resource.
  };

  classad::Expression expression;
  Origin origin = Origin::kRequirements;
  SourceSpan span;
  std::vector<std::string> asks;   // The machine's attributes that the clause depends on.
  std::vector<std::string> knows;  // The job's attributes that the clause depends on.

  classad::Context context(const classad::Ad& job, const Slot& slot) const;
  bool holds(const classad::Ad& job, const Slot& slot) const;
  bool is_waived(const std::vector<std::string>& waived) const;
  std::string waiver() const;  // The flag that waives the clause.
};

std::vector<Clause> clauses_of(const Job& job, const classad::Ad& ad, bool wants_gpus);

}  // namespace muster::htcondor

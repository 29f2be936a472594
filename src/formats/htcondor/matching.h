// Whether a job can run on this machine, on which of its GPUs, and if not, why.
#pragma once

#include <string>
#include <vector>

#include "formats/htcondor/clauses.h"
#include "formats/htcondor/lacks.h"

namespace muster::htcondor {

class Matcher {
 public:
  Matcher(const classad::Ad& machine, const classad::Ad& site, std::vector<Gpu> gpus);

  // The cards for a GpuRequest. If fewer than `count` will do, or the machine itself will not,
  // `lacks` gets each clause with the values that it saw.
  std::vector<std::string> match(const classad::Ad& job, const std::vector<Clause>& clauses,
                                 int count, const Lacks& lacks) const;

 private:
  void explain(const classad::Ad& job, const std::vector<Clause>& clauses, int count,
               size_t matches, const Lacks& lacks) const;
  std::string values_seen(const classad::Ad& job, const Clause& clause, bool is_true) const;

  std::vector<Gpu> gpus_;
  std::vector<Slot> slots_;  // One for each GPU, or else one without any.
};

}  // namespace muster::htcondor

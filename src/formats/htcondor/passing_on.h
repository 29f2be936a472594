// What a cluster is told of a job, beyond its request.
#pragma once

#include <string>
#include <vector>

#include "formats/htcondor/clauses.h"
#include "formats/htcondor/lacks.h"
#include "formats/htcondor/site.h"

namespace muster::htcondor {

// Options of sbatch. A clause that no feature of the site stands for goes to `lacks`.
Variables slurm_options(const classad::Ad& job, const std::vector<Clause>& clauses,
                        const Site& site, const Lacks& lacks);

// Commands of a submit file. `waived` is as for Clause::is_waived().
Variables htcondor_commands(const Job& job, const classad::Ad& ad,
                            const std::vector<std::string>& waived);

}  // namespace muster::htcondor

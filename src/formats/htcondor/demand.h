// What a job asks for, in Muster's terms.
#pragma once

#include "formats/htcondor/job.h"
#include "formats/htcondor/site.h"
#include "model/campaign.h"

namespace muster::htcondor {

// The kind has no metrics, and takes any card. A request may depend on `machine`. `grace` is the
// time after `kill_sig` unless the job names one. Throws Mistake.
Kind kind_of(const Job& job, const classad::Ad& ad, const classad::Ad& machine, const Site& site,
             Duration grace);

}  // namespace muster::htcondor

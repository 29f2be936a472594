// A job's ad: what its requirements and its policy can see of it.
#pragma once

#include <string>
#include <string_view>

#include "formats/htcondor/classad/expression.h"
#include "formats/htcondor/job.h"

namespace muster::htcondor {

// The ad as condor_submit makes it, but without the clauses that condor_submit adds to
// Requirements. Throws Mistake.
classad::Ad ad_of(const Job& job, const Submission& submission);

// Equal for jobs that ask for the same, which most jobs of a file do.
std::string demands_of(const Job& job);

// Where an attribute of the ad was set. Nowhere, if it is a default.
SourceSpan span_of_attribute(const Job& job, std::string_view attribute);

}  // namespace muster::htcondor

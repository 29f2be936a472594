// Warnings about what has no effect in a submit file.
#pragma once

#include "formats/htcondor/destination.h"
#include "formats/htcondor/site.h"
#include "formats/htcondor/submit_file.h"

namespace muster::htcondor {

// Call both after the jobs have been made.

// Warns of each macro that nothing uses, since it may be a misspelt command.
void remark_on_unused_macros(const SubmitFile& file, Diagnostics& diagnostics);

// Names, in one warning, the settings that do nothing at `place`. `consulted` has the attributes
// that some expression of a job names.
void remark_on_idle_settings(const SubmitFile& file, Destination place, const Site& site,
                             const classad::NameSet& consulted, Diagnostics& diagnostics);

}  // namespace muster::htcondor

// A sweep as a campaign, whose search then does all the work.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "formats/native/command_line.h"
#include "formats/wandb/sweep.h"
#include "model/params.h"

namespace muster::wandb {

inline constexpr std::string_view kStep = "main";

// Gives each parameter its path as its name, as far as a campaign allows that, and its `texts`.
void spell_parameters(std::vector<Parameter>& parameters);

// The campaign has a stand-in for the command. `line` adds what a sweep file cannot say. Throws
// Mistake if the sweep would have no end.
yaml::Node campaign_of(const Sweep& sweep, native::OneLiner line, Diagnostics& diagnostics);

// The value that a task of that campaign has.
python::Value value_of(const Parameter& parameter, const Params& task);

}  // namespace muster::wandb

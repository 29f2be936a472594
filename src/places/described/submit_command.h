// The command that submits jobs. One job is submitted plainly, and several as an array.
#pragma once

#include <string>
#include <vector>

#include "places/cluster/protocol/cluster.h"
#include "places/described/description.h"

namespace muster::described {

// Whether the description has a way to ask for `what`, one of kAsks.
bool can_ask(const Description& description, std::string_view what);

// Throws Error if the jobs need what the description cannot ask for, or the site does not give.
void check_request(const Description& description, const Submission& submission);

// The time limit that the cluster is told, if any.
std::optional<Duration> time_to_ask(const Description& description, const Submission& submission);

// Without the script. Throws Error.
std::vector<std::string> submit_words(const Description& description, const Delivery& delivery);

Values sample_submit_values();

}  // namespace muster::described

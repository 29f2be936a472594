// What the commands of a described cluster answer.
#pragma once

#include <string>
#include <vector>

#include "os/call.h"
#include "places/cluster/protocol/cluster.h"
#include "places/described/description.h"

namespace muster::described {

// These throw Error where a pattern takes too much work.

bool mentions(const Pattern& pattern, const os::Answer& answer);
std::string first_group(const Pattern& pattern, std::string_view text);  // Empty if none.

Receipt receipt_for(const Description& description, const os::Answer& answer, bool is_array);

// The jobs of the submissions that are asked about. An answer that may hide one is a failure. A job
// in an error state has `needs_removal`.
Report report_for(const Description& description, const Listing& listing, const os::Answer& answer,
                  const std::vector<Question>& questions);

}  // namespace muster::described

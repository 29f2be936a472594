// Provenance as JSON, and as the differences between two runs.
#pragma once

#include <string>

#include "probe/provenance/history.h"
#include "view/text/sheet.h"

namespace muster {

std::string utc_text(Timestamp time);  // "2025-03-14 09:26:53 UTC"

// A list with an object for each attempt.
std::string provenance_json(const RunHistory& history);

// What is not the same behind the results of two runs: "fact", A's and B's.
Sheet provenance_differences(const RunHistory& a, const RunHistory& b);

}  // namespace muster

// Provenance as JSON, and as the differences between two runs.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "probe/provenance/history.h"
#include "view/text/sheet.h"

namespace muster {

std::string utc_text(Timestamp time);  // "2025-03-14 09:26:53 UTC"
std::string iso_text(Timestamp time);  // "2025-03-14T09:26:53.000000Z"

// A list with an object for each attempt. Several runs come each after its name, and one after
// none.
void write_provenance(const std::vector<std::pair<std::string, RunHistory>>& runs, Output& output);

// What is not the same behind the results of two runs: "fact", A's and B's.
Sheet provenance_differences(const RunHistory& a, const RunHistory& b);

}  // namespace muster

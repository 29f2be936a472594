// Paths for a job that has only copies of its files.
#pragma once

#include <string>

#include "places/cluster/protocol/submission.h"

namespace muster {

// Leads the order's paths into `sandbox`, which mirrors the folder that the files were sent from.
void move_into(const std::string& sandbox, const Manifest& manifest, Order& order);

}  // namespace muster

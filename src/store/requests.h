// How `muster cancel` reaches a runner, on this host or another: by leaving a file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/params.h"
#include "store/run_folder.h"

namespace muster {

struct CancelRequest {
  std::optional<std::vector<TaskId>> tasks;  // Nothing for the whole run.
  bool abandon = false;                      // Do not wait to hear from other hosts.
};

// Gives the path of the request's file, which exists until a runner has taken it. A request for the
// whole run is an empty file, so that a full disk still has room for it.
std::string post_request(const RunFolder& folder, const CancelRequest& request);

std::vector<CancelRequest> take_requests(const RunFolder& folder);

}  // namespace muster

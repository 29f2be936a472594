// What a runner posts of its workers, so that `muster status` need not read all of their mail.
#pragma once

#include <string>
#include <vector>

#include "model/worker_status.h"

namespace muster {

std::string encode(const std::vector<WorkerStatus>& workers);
// `folder` is a workers_folder(). A failure is ignored.
void post_worker_statuses(const std::string& folder, const std::string& encoded);
std::vector<WorkerStatus> posted_worker_statuses(const std::string& folder);

}  // namespace muster

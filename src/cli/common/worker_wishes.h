// --workers and --per-worker, and the same in the config file.
#pragma once

#include <string_view>

#include "places/place.h"

namespace muster::cli {

inline constexpr std::string_view kWorkerCountKey = "count";

// `key` is kWorkerCountKey, or one of the sizes. Throws UsageError.
void set_worker_wish(WorkerWishes& wishes, std::string_view key, const std::string& value);

// Turns "cpus=8,time=2h" into its words, which have been checked. Throws UsageError.
std::vector<std::string> worker_size_words(std::string_view list);
void set_worker_wishes(WorkerWishes& wishes, const std::vector<std::string>& words);

}  // namespace muster::cli

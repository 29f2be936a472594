// Keeps a job to its own GPUs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/file.h"
#include "places/described/job_script.h"

namespace muster::described {

// CUDA_VISIBLE_DEVICES for a cluster's names, such as "gpu0 gpu2". Nothing for other text.
std::optional<std::string> devices_named(std::string_view names);

// Whether the cluster has said which cards are the job's.
bool knows_own_cards(const JobTerms& terms);

// Sets CUDA_VISIBLE_DEVICES. Where the cluster only counts cards, this takes idle ones, which no
// other job of Muster's takes while the result lives. Throws Error if too few become idle.
std::vector<os::Fd> take_cards(const JobTerms& terms);

}  // namespace muster::described

// What is said to sbatch, and what its answers mean.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/call.h"
#include "places/cluster/protocol/cluster.h"

namespace muster::slurm {

// Options go on the command line, where neither SBATCH_* variables nor a stray line can undo them.
std::vector<std::string> sbatch_arguments(const Delivery& delivery);
std::string batch_script(const Submission& submission);

Receipt receipt_for(const os::Answer& answer);

std::string format_time(Duration duration);  // D-HH:MM:SS, rounded up to a minute.
// In any of Slurm's forms. Gives nothing for no limit.
std::optional<Duration> parse_time(std::string_view text);

}  // namespace muster::slurm

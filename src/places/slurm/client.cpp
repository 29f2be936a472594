#include "places/slurm/client.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/process.h"

namespace muster::slurm {
namespace {

// What a surrounding job has set would be taken for the new job's, and the other variables filter
// lists.
bool misleads_commands(const std::string& entry) {
  constexpr std::array kHidden = {"SLURM_",
                                  "SLURMD_",
                                  "SRUN_",
                                  "SQUEUE_",
                                  "SCANCEL_",
                                  "SACCT_",
                                  "SBATCH_WAIT",
                                  "SBATCH_ARRAY_INX",
                                  "SBATCH_ERROR",
                                  "MUSTER_TOKEN=",
                                  "CUDA_VISIBLE_DEVICES="};
  // Without these, the commands may not find their cluster.
  constexpr std::array kVital = {"SLURM_CONF", "SLURM_JWT=", "SLURM_CLUSTERS="};
  const auto is_prefix = [&](const char* prefix) { return entry.starts_with(prefix); };
  return std::ranges::any_of(kHidden, is_prefix) && std::ranges::none_of(kVital, is_prefix);
}

os::Answer list(std::vector<std::string> words, os::Call options, const std::string& cluster) {
  options.argv.insert(options.argv.begin(), words.begin(), words.end());
  options.environment = {{"SLURM_TIME_FORMAT=%s"}};
  return slurm::call(std::move(options), cluster);
}

}  // namespace

std::string_view number_of(std::string_view id) { return id.substr(0, id.find_first_of("_;")); }

std::string cluster_of(std::string_view id) {
  const size_t at = id.find(';');
  return at == kNowhere ? "" : std::string(id.substr(at + 1));
}

os::Answer call(os::Call call, const std::string& cluster) {
  if (!cluster.empty()) call.argv.insert(call.argv.begin() + 1, "--clusters=" + cluster);
  call.awaits_helpers = true;
  if (!call.environment) call.environment.emplace();
  std::ranges::remove_copy_if(os::environment(), std::back_inserter(*call.environment),
                              misleads_commands);
  return os::call(call);
}

os::Answer list_queue(os::Call call, const std::string& cluster) {
  return list({"squeue", "--noheader", "--all", "--array", "--states=all",
               fmt::format("--user={}", ::geteuid())},
              std::move(call), cluster);
}

os::Answer list_accounting(os::Call call, const std::string& cluster) {
  return list({"sacct", "--noheader", "--allocations", "--parsable2"}, std::move(call), cluster);
}

}  // namespace muster::slurm

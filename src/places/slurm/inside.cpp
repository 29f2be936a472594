#include "places/slurm/inside.h"

#include <cstdlib>

#include "base/strings.h"
#include "os/process.h"
#include "os/process_table.h"

namespace muster::slurm {
namespace {

// The first number of a list such as "8(x2),4".
std::optional<int64_t> number_in(const char* variable) {
  const std::string text = os::variable(variable).value_or("");
  const auto number = parse_integer(std::string_view(text).substr(0, text.find_first_of("(,")));
  return number > 0 ? number : std::nullopt;
}

}  // namespace

job_record::Claim own_job() {
  const std::string number = os::variable("SLURM_JOB_ID").value_or("?");
  const auto array = os::variable("SLURM_ARRAY_JOB_ID");
  return {.job = array ? *array + "_" + os::variable("SLURM_ARRAY_TASK_ID").value_or("") : number,
          .host = os::variable("SLURMD_NODENAME").value_or(os::Host::here().name),
          .alias = number};
}

void prepare_for_srun() {
  ::setenv("SLURM_EXPORT_ENV", "ALL", 1);
  // Some releases of srun do not inherit it otherwise.
  if (const auto cpus = os::variable("SLURM_CPUS_PER_TASK"))
    ::setenv("SRUN_CPUS_PER_TASK", cpus->c_str(), 0);
}

std::optional<NodeAllocation> own_allocation() {
  if (!os::variable("SLURM_JOB_ID")) return std::nullopt;
  NodeAllocation allocation{.nodes =
                                static_cast<int>(number_in("SLURM_JOB_NUM_NODES").value_or(1))};
  auto cpus = number_in("SLURM_CPUS_ON_NODE");
  if (!cpus) cpus = number_in("SLURM_JOB_CPUS_PER_NODE");
  if (cpus) allocation.cpus = static_cast<int>(*cpus);
  if (const auto mebibytes = number_in("SLURM_MEM_PER_NODE")) {
    allocation.memory = Bytes{*mebibytes << 20};
  } else if (const auto each = number_in("SLURM_MEM_PER_CPU"); each && cpus) {
    allocation.memory = Bytes{*each * *cpus << 20};
  }
  allocation.has_gpus = os::variable("SLURM_JOB_GPUS") || os::variable("SLURM_STEP_GPUS") ||
                        os::variable("SLURM_GPUS_ON_NODE");
  allocation.job = os::variable("SLURM_JOB_ID").value_or("");
  return allocation;
}

}  // namespace muster::slurm

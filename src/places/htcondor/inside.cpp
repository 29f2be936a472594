#include "places/htcondor/inside.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "os/process.h"

namespace muster::htcondor {
namespace {

// A pool sets a dozen variables to the job's CPUs. Of those, users are least likely to set this
// one.
constexpr const char* kPoolsCpuCount = "CUBACORES";

}  // namespace

std::optional<NodeAllocation> own_allocation() {
  const auto scratch = os::variable("_CONDOR_SCRATCH_DIR");
  if (!scratch) return std::nullopt;
  return NodeAllocation{.has_gpus = true, .job = *scratch};
}

std::optional<int> own_cpus() {
  const int64_t count = parse_integer(os::variable(kPoolsCpuCount).value_or("")).value_or(0);
  return count > 0 ? std::optional(static_cast<int>(count)) : std::nullopt;
}

std::string lines_to_forget_thread_counts() {
  std::string text;
  for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"})
    text += fmt::format("[ \"${0}\" != \"${1}\" ] || unset {0}\n", name, kPoolsCpuCount);
  return text;
}

}  // namespace muster::htcondor

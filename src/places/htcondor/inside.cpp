#include "places/htcondor/inside.h"

#include <cstdlib>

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

void forget_thread_counts() {
  for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    if (os::variable(name) == os::variable(kPoolsCpuCount)) ::unsetenv(name);
  }
}

}  // namespace muster::htcondor

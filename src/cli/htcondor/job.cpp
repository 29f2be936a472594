#include "cli/htcondor/job.h"

#include <algorithm>

#include "base/errors.h"
#include "cli/htcondor/gpus.h"
#include "formats/htcondor/job/starter.h"
#include "os/file.h"
#include "os/limits.h"
#include "os/process.h"
#include "worker/supervisor/verdict.h"

namespace muster::cli {
namespace {

// The pool's own description, or else one of this machine with the cards that the job was given.
classad::Ad slot_here(const classad::Ad& site, const std::string& task_folder) {
  if (const auto text = os::read_file(os::variable("_CONDOR_MACHINE_AD").value_or(""))) {
    return classad::Ad::from_lines(*text);
  }
  const std::vector<htcondor::Gpu> gpus = gpus_for_matching(std::nullopt);
  const classad::Ad machine =
      htcondor::machine_ad(os::usable_cpus(), os::usable_memory(), task_folder);
  classad::Ad slot =
      htcondor::slot_of(machine, site, gpus, gpus.empty() ? nullptr : &gpus.front()).ad;
  if (!gpus.empty())
    slot.set("AssignedGPUs",
             classad::Value::string(os::variable("CUDA_VISIBLE_DEVICES").value_or("")));
  return slot;
}

}  // namespace

Exit htcondor_job_command(const Words& words) {
  const auto dashes = std::ranges::find(words, "--");
  const auto task_folder = os::variable("MUSTER_DIR");
  if (words.end() - dashes < 2 || !task_folder) {
    throw UsageError("only Muster itself runs this command", "try 'muster run job.sub'");
  }
  const htcondor::JobOrder order = htcondor::decode_job_order({words.begin(), dashes});
  const htcondor::JobEnd end =
      htcondor::run_job(order, {dashes + 1, words.end()}, *task_folder,
                        [&] { return slot_here(order.site, *task_folder); });
  if (!end.reason.empty()) leave_verdict(*task_folder, end.ending, end.reason);
  return static_cast<Exit>(end.exit_code);
}

}  // namespace muster::cli

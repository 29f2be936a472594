// HTCondor's submit files: read, and if they are small, made into jobs for each kind of place.
#include "formats/htcondor/source.h"
#include "fuzz/harness.h"
#include "text/encoding.h"

namespace muster::fuzz {
namespace {

// Millions of jobs are allowed, but would take the fuzzer's time.
constexpr int64_t kMostJobs = 20;

bool is_small(const std::shared_ptr<const SourceFile>& file) {
  Diagnostics diagnostics;
  const auto read = htcondor::read_submit_file(file, {}, {.folder = scratch()}, diagnostics);
  diagnostics.throw_if_errors();
  int64_t jobs = 0;
  for (const auto& batch : read->batches) jobs += batch.queue.count * std::ssize(batch.queue.items);
  return jobs <= kMostJobs;
}

std::vector<htcondor::Gpu> one_gpu() {
  return {{.id = "GPU-0", .label = "0", .name = "A100", .memory = 40_GiB, .capability = 8.0}};
}

}  // namespace

void try_input(std::string_view input) {
  static const std::string items = write_scratch_file("items.txt", "a, 1\nb c, 2\n");
  static const std::string common = write_scratch_file("common.sub", "request_cpus = 2\n");
  const auto file = decode_source(write_scratch_file("job.sub", input), std::string(input));
  htcondor::is_submit_file(file->text);
  if (!is_small(file)) return;

  for (const htcondor::Destination place :
       {htcondor::Destination::kHere, htcondor::Destination::kSlurm,
        htcondor::Destination::kPool}) {
    const auto source = htcondor::make_source(
        file,
        {.place = place, .is_dry_run = true, .cpus = 8, .memory = 16_GiB, .find_gpus = one_gpu});
    Diagnostics diagnostics;
    Campaign campaign = source->expand(scratch() + "/run", diagnostics);
    diagnostics.throw_if_errors();
    campaign.run_dir = scratch() + "/run";
    for (const Task& task : campaign.tasks) {
      require(!source->preview(campaign, task, diagnostics).argv.empty(), "a job has a command");
      source->resolve(campaign, task, {});
    }
    check(diagnostics);
  }
}

}  // namespace muster::fuzz

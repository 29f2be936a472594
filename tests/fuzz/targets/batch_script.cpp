// Batch scripts: recognised, reviewed and previewed. Each line is also tried as a call of srun, a
// list of hosts and the pattern of a file's name.
#include "base/strings.h"
#include "formats/others/other_files.h"
#include "formats/sbatch/file_names.h"
#include "formats/sbatch/job/step.h"
#include "formats/sbatch/review.h"
#include "formats/sbatch/source.h"
#include "formats/sbatch/variables.h"
#include "fuzz/harness.h"
#include "text/variable_uses.h"

namespace muster::fuzz {
namespace {

void try_line(std::string_view line) {
  const auto words = split(line, ' ');
  succeeds([&] {
    const sbatch::JobStep step = sbatch::read_step(
        {words.begin(), words.end()}, [](std::string_view name) -> std::optional<std::string> {
          return name == "SLURM_CPUS_ON_NODE" ? std::optional("8") : std::nullopt;
        });
    require(!step.argv.empty() && step.tasks > 0 && step.cpus <= 8, "a step fits its job");
  });
  succeeds([&] { sbatch::hosts_in(line); });
  sbatch::file_name(line, {});
}

}  // namespace

void try_input(std::string_view input) {
  const std::string path = write_scratch_file("job.sh", input);
  sbatch::is_batch_script(path, input);
  const auto kind = other_kind_of(scratch() + "/job", input);
  require(!kind || kind->offset <= input.size(), "what gives a file away lies in it");
  for (const std::string_view line : split(input, '\n')) try_line(line);

  Diagnostics diagnostics;
  const auto site = input.size() % 2 == 0 ? sbatch::Site::kOwnJob : sbatch::Site::kWorkstation;
  sbatch::Batch batch(sbatch::read_script_file(path), {.site = site, .submit_dir = scratch()},
                      diagnostics);
  const auto set = overrides_variable(input, "LR");
  require(!set || input.substr(*set).starts_with("LR="), "an assignment is where it is said to be");
  sbatch::settings_among({"LR=1"}, batch.script);
  sbatch::review(batch, true, diagnostics);
  check(diagnostics);
  const size_t count = batch.job.array ? batch.job.array->indices.size() : 1;
  if (count > 1000) return;
  const auto source = sbatch::source_of(std::move(batch), diagnostics);
  diagnostics.throw_if_errors();
  Campaign campaign = source->expand(scratch() + "/run", diagnostics);
  diagnostics.throw_if_errors();
  require(campaign.tasks.size() == count, "each index is a task");
  const Command command = source->preview(campaign, campaign.tasks.front(), diagnostics);
  require(command.argv.size() >= 2 && !command.files.empty(), "a task runs the script");
  check(diagnostics);
}

}  // namespace muster::fuzz

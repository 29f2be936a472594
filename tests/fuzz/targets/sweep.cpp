// W&B sweep files: recognised, translated, and the commands of some runs previewed.
#include "formats/wandb/source.h"
#include "fuzz/harness.h"
#include "fuzz/trials.h"

namespace muster::fuzz {

void try_input(std::string_view input) {
  const std::string path = write_scratch_file("sweep.yaml", input);
  wandb::is_sweep(path, input);
  Diagnostics diagnostics;
  const auto source =
      wandb::source_of(wandb::read_sweep_file(path, diagnostics), path, {}, {}, diagnostics);
  diagnostics.throw_if_errors();

  Campaign campaign = source->expand(scratch() + "/run", diagnostics);
  diagnostics.throw_if_errors();
  campaign.run_dir = scratch() + "/run";
  add_some_trials(*source, campaign);
  for (Task& task : campaign.tasks) {
    task.folder = campaign.label_of(task);
    const Command command = source->preview(campaign, task, diagnostics);
    diagnostics.throw_if_errors();
    require(!command.argv.empty() && !command.files.empty(), "a run has a command and a config");
  }
  check(diagnostics);
}

}  // namespace muster::fuzz

#include "formats/wandb/source.h"

#include "base/mistake.h"
#include "formats/native/source.h"
#include "formats/wandb/agent.h"
#include "formats/wandb/translation.h"

namespace muster::wandb {
namespace {

// The translated campaign, with the agent's commands and hyperband's own bands.
class SweepSource : public TaskSource {
 public:
  SweepSource(Sweep sweep, std::unique_ptr<TaskSource> campaign)
      : sweep_(std::move(sweep)), campaign_(std::move(campaign)) {}

  const std::string& name() const override { return campaign_->name(); }
  const std::string& home() const override { return campaign_->home(); }
  search::TrialSource* trials() override { return campaign_->trials(); }

  Campaign expand(const std::string& run_dir, Diagnostics& diagnostics) override {
    Campaign campaign = campaign_->expand(run_dir, diagnostics);
    for (Step& step : campaign.steps) {
      if (step.stop) step.stop->halving = sweep_.hyperband;
      // A sweep file cannot ask for a card, and its program expects to see one.
      if (step.gpu_wish == GpuWish::kOmitted) step.gpu_wish = GpuWish::kInherited;
    }
    return campaign;
  }

  Command preview(const Campaign& campaign, const Task& task, Diagnostics& diagnostics) override {
    Command command = campaign_->preview(campaign, task, diagnostics);
    set_up_run(sweep_, task.params, campaign.dir_of(task), command);
    if (command.argv.empty()) {
      diagnostics.error(sweep_.span, "'command' leaves no program to run")
          .hint("leave it out to run 'program' with Python");
    }
    return command;
  }

  Command resolve(const Campaign& campaign, const Task& task, const Launch& launch) override {
    Command command = campaign_->resolve(campaign, task, launch);
    set_up_run(sweep_, task.params, campaign.dir_of(task), command);
    if (command.argv.empty()) throw Error("'command' leaves no program to run");
    adapt_to_launch(sweep_, campaign.dir_of(task), command);
    return command;
  }

  Bytes memory_for(const Campaign& campaign, const Task& task, uint32_t attempt) override {
    return campaign_->memory_for(campaign, task, attempt);
  }

 private:
  Sweep sweep_;
  std::unique_ptr<TaskSource> campaign_;
};

}  // namespace

Sweep read_sweep_file(const std::string& path, Diagnostics& diagnostics) {
  return read_sweep(native::parse_file(path, diagnostics, yaml::Rules::kLenient), diagnostics);
}

std::unique_ptr<TaskSource> source_of(Sweep sweep, const std::string& path,
                                      const native::OneLiner& line,
                                      const std::vector<std::string>& overrides,
                                      Diagnostics& diagnostics) {
  yaml::Node campaign;
  attempt(diagnostics, [&] {
    if (diagnostics.has_errors()) sweep.parameters.clear();  // Only its end is still checked.
    spell_parameters(sweep.parameters);
    campaign = campaign_of(sweep, line, diagnostics);
  });
  diagnostics.throw_if_errors();
  for (const std::string& assignment : overrides)
    native::override_param(campaign, assignment, diagnostics);
  return std::make_unique<SweepSource>(std::move(sweep),
                                       native::read_translated(campaign, path, diagnostics));
}

}  // namespace muster::wandb

// Campaign files: read, expanded if they are small, and their commands previewed.
#include "formats/native/ordering.h"
#include "formats/native/outline.h"
#include "formats/native/read_description.h"
#include "formats/native/source.h"
#include "formats/native/space.h"
#include "fuzz/harness.h"
#include "fuzz/trials.h"
#include "text/encoding.h"

namespace muster::fuzz {
namespace {

// Millions of tasks are allowed, but would take the fuzzer's time.
constexpr int64_t kMostTasks = 100;

bool is_small(std::string_view input) {
  Diagnostics ignored;
  const auto root = yaml::parse(decode_source("", std::string(input)), ignored);
  native::Description description = native::read_description(*root, scratch(), ignored);
  native::put_in_order(description, ignored);
  native::make_outline(description, ignored);
  native::Space space(scratch(), ignored);
  for (const native::StepSpec& step : description.steps) {
    native::ParamList params;
    for (const native::ParamSpec& param : description.params) params.push_back(&param);
    for (const native::ParamSpec& param : step.params) params.push_back(&param);
    std::erase_if(params, [](const native::ParamSpec* param) {
      return param->form == native::ParamSpec::Form::kLate;
    });
    native::Bindings bindings;
    int64_t count = 0;  // After a mistake, which the expansion will meet too.
    succeeds([&] { count = space.count(params, bindings, kMostTasks); });
    if (count > kMostTasks) return false;
  }
  return true;
}

}  // namespace

void try_input(std::string_view input) {
  static const std::string table = write_scratch_file("trials.csv", "lr,name\n0.1,a\n1e-2,b c\n");
  Diagnostics diagnostics;
  const auto source =
      native::read_campaign_file(write_scratch_file("c.yaml", input), {}, diagnostics);
  diagnostics.throw_if_errors();
  if (!is_small(input)) return;

  Campaign campaign = source->expand(scratch() + "/run", diagnostics);
  diagnostics.throw_if_errors();
  campaign.run_dir = scratch() + "/run";
  add_some_trials(*source, campaign);
  for (Task& task : campaign.tasks) task.folder = campaign.label_of(task);
  for (const Task& task : campaign.tasks) {
    const Command command = source->preview(campaign, task, diagnostics);
    diagnostics.throw_if_errors();
    require(!command.argv.empty(), "a task has a command");
  }
  for (StepIndex step = 0; step < campaign.steps.size(); ++step) {
    const auto& rule = campaign.steps[step].follows;
    for (TaskIndex writer = 0; rule && writer < campaign.tasks.size(); ++writer) {
      if (campaign.kind_of(campaign.tasks[writer]).step != rule->step) continue;
      source->followers()->checkpoint_place(campaign, step, writer);
      campaign.checkpoints.push_back({{.path = "ckpt-1.pt"}, step, writer});
      source->followers()->grow(campaign, campaign.checkpoints.size() - 1);
      break;
    }
  }
  check(diagnostics);
}

}  // namespace muster::fuzz

#include "worker/named_cards.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {
namespace {

std::vector<std::string> unfinished_steps_without_gpus(const Campaign& campaign) {
  std::vector<bool> has_work;
  for (const Step& step : campaign.steps) has_work.push_back(step.tasks_to_come > 0);
  for (const Task& task : campaign.tasks) {
    if (task.is_unfinished()) has_work[campaign.kind_of(task).step] = true;
  }
  std::vector<std::string> names;
  for (StepIndex index = 0; index < campaign.steps.size(); ++index) {
    const Step& step = campaign.steps[index];
    if (step.gpu_wish == GpuWish::kOmitted &&
        (has_work[index] || (step.follows && has_work[step.follows->step])))
      names.push_back(fmt::format("'{}'", step.name));
  }
  return names;
}

}  // namespace

bool may_want_cards(const Campaign& campaign) {
  const auto wants = [](const Kind& kind) { return kind.request.gpu.is_wanted(); };
  const auto may_want = [](const Step& step) {
    return (step.follows || step.searched != Searched::kNo) &&
           (step.setting_spans.contains("gpus") || step.setting_spans.contains("gpu_memory"));
  };
  return std::ranges::any_of(campaign.kinds, wants) ||
         std::ranges::any_of(campaign.steps, may_want);
}

bool shows_named_cards(const Campaign& campaign, const std::optional<std::string>& devices) {
  return devices && !may_want_cards(campaign) &&
         std::ranges::any_of(campaign.steps,
                             [](const Step& step) { return step.gpu_wish != GpuWish::kStated; });
}

void tell_of_named_cards(const Campaign& campaign, const std::optional<std::string>& devices,
                         const std::string& visible, RunObserver& observer) {
  const std::string named = devices.value_or(visible);
  // CUDA stops at the first entry that is no card, and "-1" is how people say none.
  if (named.empty() || named.starts_with('-') || named == "NoDevFiles") return;
  const std::vector<std::string> steps = unfinished_steps_without_gpus(campaign);
  if (steps.empty()) return;
  if (shows_named_cards(campaign, devices)) {
    observer.warn(
        fmt::format("no step has 'gpus', so each task sees all of --devices {} and reserves none",
                    named),
        "to give each task a GPU to itself, write 'gpus: 1', or --gpus 1 before a command");
    return;
  }
  observer.warn(
      fmt::format("the GPUs in {}{} are hidden from {} {}, for want of 'gpus'",
                  devices ? "--devices " : "CUDA_VISIBLE_DEVICES=", named,
                  steps.size() == 1 ? "step" : "steps", some_of(steps)),
      "write 'gpus: 1', or --gpus 1 before a command; 'gpus: 0' says that no GPU is needed");
}

}  // namespace muster

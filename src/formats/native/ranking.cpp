#include "formats/native/ranking.h"

#include <algorithm>

#include "search/trials/score.h"

namespace muster::native {
namespace {

using search::Score;
using search::TrialPart;

TaskIndex writer_behind(const Campaign& campaign, TaskIndex task) {
  const auto& checkpoint = campaign.tasks[task].checkpoint;
  return checkpoint ? writer_behind(campaign, campaign.checkpoints[*checkpoint].writer) : task;
}

TrialPart part_of(const Campaign& campaign, TaskIndex index, bool has_metric,
                  const MetricOf& metric_of) {
  const Task& task = campaign.tasks[index];
  TrialPart part{.task = index,
                 .role = TrialPart::Role::kWriter,
                 .progress = task.progress,
                 .is_stale = task.is_stale(),
                 .writer = {.low = writer_behind(campaign, index)},
                 .checkpoint = {.low = task.checkpoint.value_or(0)}};
  if (!has_metric) return part;
  part.role = task.checkpoint ? TrialPart::Role::kJudge : TrialPart::Role::kScorer;
  if (task.progress.has_result()) part.value = metric_of(index);
  return part;
}

// In the order of their first tasks.
std::vector<std::vector<TrialPart>> settings_before(const Campaign& campaign,
                                                    const Outline& outline, const Task& picker,
                                                    const MetricOf& metric_of) {
  const StepOutline& step = outline.steps[campaign.kind_of(picker).step];
  const StepIndex picked = step.pick.value_or(MetricChoice()).step;
  std::vector<std::vector<TrialPart>> settings;
  std::map<Key, size_t> places;
  for (const StepIndex needed : std::set{outline.writer_behind(picked), picked}) {
    const size_t link = std::ranges::find(step.links, needed, &Link::step) - step.links.begin();
    for (const TaskIndex member : campaign.gates[picker.gates[link]].members) {
      const Task& task = campaign.tasks[member];
      if (!task.counts()) continue;
      const auto [place, is_new] =
          places.try_emplace(projection(task.params, step.picks_by), settings.size());
      if (is_new) settings.emplace_back();
      settings[place->second].push_back(part_of(campaign, member, needed == picked, metric_of));
    }
  }
  return settings;
}

}  // namespace

std::vector<TaskIndex> pick_setting(const Campaign& campaign, const Outline& outline,
                                    const Task& picker, const MetricOf& metric_of, size_t rank) {
  const PickRule rule = campaign.step_of(picker).pick.value_or(PickRule());
  std::vector<Score> scores;
  for (const std::vector<TrialPart>& parts :
       settings_before(campaign, outline, picker, metric_of)) {
    Score score = search::score_of(parts, rule.goal);
    if (score.fate == Score::Fate::kScored) scores.push_back(std::move(score));
  }
  // Where all are stale, so is the task that picks one, until they are redone or accepted.
  if (rule.is_among_trials && std::ranges::any_of(scores, &Score::competes))
    std::erase_if(scores, std::mem_fn(&Score::is_stale));
  std::ranges::stable_sort(scores, [&](const Score& a, const Score& b) {
    return is_better(a.value, b.value, rule.goal);
  });
  return rank <= scores.size() ? scores[rank - 1].tasks : std::vector<TaskIndex>();
}

}  // namespace muster::native

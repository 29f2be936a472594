#include "formats/native/needed_tasks.h"

#include <algorithm>

#include "base/strings.h"
#include "formats/native/ranking.h"
#include "schedule/explain.h"
#include "schedule/picking.h"

namespace muster::native {
namespace {

using TaskLists = std::vector<std::vector<TaskIndex>>;

size_t rank_taken_by(const Task& picker) {
  return static_cast<size_t>(
      parse_integer(picker.params.find(kRankParam).value_or(Param()).text).value_or(1));
}

void narrow_to_pick(TaskLists& lists, const Campaign& campaign, const Outline& outline,
                    const Task& picker, const MetricChoice& pick, const Launch& launch) {
  const StepOutline& step = outline.steps[campaign.kind_of(picker).step];
  const size_t picked = std::ranges::find(step.links, pick.step, &Link::step) - step.links.begin();
  const MetricOf metric_of = [&](TaskIndex task) { return launch.metric(task, pick.metric); };
  const size_t rank = rank_taken_by(picker);
  const std::vector<TaskIndex> best =
      step.picks_by.empty() ? pick_best(campaign, lists[picked], metric_of, pick.goal, rank)
                            : pick_setting(campaign, outline, picker, metric_of, rank);
  const auto is_pruned = [&](TaskIndex task) { return campaign.tasks[task].progress.is_pruned; };
  if (!lists[picked].empty() && std::ranges::all_of(lists[picked], is_pruned))
    throw NothingToDo(explain_need(campaign, campaign.tasks[lists[picked].front()]));
  if (best.empty() && rank > 1)
    throw NothingToDo(fmt::format("'{}' has fewer than {} {}", campaign.steps[pick.step].name, rank,
                                  kCandidates));
  if (best.empty() && !step.picks_by.empty()) {
    throw NothingToDo(
        fmt::format("nothing to pick from: no setting of '{}' has finished with a value of '{}'",
                    campaign.steps[pick.step].name, pick.metric));
  }
  if (best.empty()) {
    throw NothingToDo(
        fmt::format("nothing to pick from: no task of '{}' succeeded with a value of '{}'",
                    campaign.steps[pick.step].name, pick.metric));
  }
  for (size_t i = 0; i < step.links.size(); ++i) {
    const Link& link = step.links[i];
    if (!link.narrowed) continue;
    const Key winner = projection(campaign.tasks[best.front()].params, *link.narrowed);
    std::erase_if(lists[i], [&](TaskIndex other) {
      return projection(campaign.tasks[other].params, *link.narrowed) != winner;
    });
    if (link.step == pick.step) lists[i] = best;
    for (const TaskIndex index : lists[i]) {
      const Task& other = campaign.tasks[index];
      if (link.must_succeed && is_pruned(index)) throw NothingToDo(explain_need(campaign, other));
      if (!link.must_succeed || has_succeeded(other.progress.state)) continue;
      throw NothingToDo(fmt::format("needs task {} ({}), which did not succeed", other.id,
                                    campaign.label_of(other)));
    }
  }
}

TaskLists find_open_ended(const Campaign& campaign, const Outline& outline, const Task& task,
                          const Launch& launch) {
  const StepOutline& step = outline.steps[campaign.kind_of(task).step];
  TaskLists lists(step.links.size());
  for (size_t i = 0; i < lists.size(); ++i) {
    if (!is_open_ended(step.links[i], outline)) continue;
    std::ranges::copy_if(campaign.gates[task.gates[i]].members, std::back_inserter(lists[i]),
                         [&](TaskIndex member) { return campaign.tasks[member].counts(); });
    if (lists[i].empty() && outline.steps[step.links[i].step].followed) {
      throw NothingToDo(fmt::format("needs step '{}', which found no checkpoint for it",
                                    campaign.steps[step.links[i].step].name));
    }
  }
  if (step.pick) narrow_to_pick(lists, campaign, outline, task, *step.pick, launch);
  return lists;
}

}  // namespace

bool is_open_ended(const Link& link, const Outline& outline) {
  return link.narrowed || (link.until != Until::kNothing && outline.steps[link.step].followed);
}

TaskLists open_ended_tasks(const Campaign& campaign, const Outline& outline, const Task& task,
                           const Launch& launch) {
  const StepIndex step = campaign.kind_of(task).step;
  if (launch.picks == nullptr || !outline.steps[step].pick)
    return find_open_ended(campaign, outline, task, launch);

  std::vector<uint64_t> key = {step, rank_taken_by(task)};
  for (size_t link = 0; link < task.gates.size(); ++link) {
    if (!is_open_ended(outline.steps[step].links[link], outline)) continue;
    key.insert(key.end(), {task.gates[link], campaign.gates[task.gates[link]].members.size()});
  }
  const auto [known, is_new] = launch.picks->known.try_emplace(std::move(key));
  try {
    if (is_new) known->second.lists = find_open_ended(campaign, outline, task, launch);
  } catch (const Error&) {
    known->second.failure = std::current_exception();
  }
  if (known->second.failure) std::rethrow_exception(known->second.failure);
  return known->second.lists;
}

}  // namespace muster::native

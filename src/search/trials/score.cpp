#include "search/trials/score.h"

#include <algorithm>
#include <map>

namespace muster::search {
namespace {

using Role = TrialPart::Role;

struct Repeat {
  double value = 0;
  std::vector<uint32_t> tasks;
};

// Only a checkpoint that all of its judges have scored counts.
std::map<Key, Repeat> best_checkpoints(std::span<const TrialPart> parts, Goal goal) {
  std::map<std::pair<Key, Key>, std::vector<const TrialPart*>> judges;
  for (const TrialPart& part : parts) {
    if (part.role == Role::kJudge) judges[{part.writer, part.checkpoint}].push_back(&part);
  }
  std::map<Key, Repeat> best;
  for (const auto& [keys, group] : judges) {
    Repeat mean;
    for (const TrialPart* judge : group) {
      if (!judge->value || !judge->progress.has_result() || judge->progress.is_pruned) continue;
      mean.value += *judge->value / static_cast<double>(group.size());
      mean.tasks.push_back(judge->task);
    }
    if (mean.tasks.size() < group.size()) continue;
    Repeat& known = best.try_emplace(keys.first, mean).first->second;
    if (is_better(mean.value, known.value, goal) ||
        (mean.value == known.value && mean.tasks < known.tasks))
      known = mean;
  }
  return best;
}

// Nothing if the tasks have ended in a way that lets their values count.
std::optional<Score::Fate> fate_by_states(std::span<const TrialPart> parts, bool lacks_values) {
  // A judge that fails costs only its checkpoint.
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(parts, [&](const TrialPart& part) {
      return (part.role != Role::kJudge || lacks_values) && holds(part.progress);
    });
  };
  const auto is_unfinished = [](const TrialPart& part) { return !has_ended(part.progress.state); };
  if (parts.empty() || std::ranges::any_of(parts, is_unfinished)) return Score::Fate::kRunning;
  if (any([](const Progress& task) { return task.has_diverged; })) return Score::Fate::kDiverged;
  if (any([](const Progress& task) { return task.state == State::kFailed; }))
    return Score::Fate::kFailed;
  if (any([](const Progress& task) { return task.is_pruned; })) return Score::Fate::kCutShort;
  if (std::ranges::any_of(
          parts, [](const TrialPart& part) { return part.progress.state == State::kCancelled; }))
    return Score::Fate::kCancelled;
  if (any([](const Progress& task) { return task.state == State::kSkipped; }))
    return Score::Fate::kFailed;
  return lacks_values ? std::optional(Score::Fate::kSilent) : std::nullopt;
}

}  // namespace

TrialPart part_for(const Rule& rule, std::string_view step, const Params& params) {
  if (rule.writer.empty())
    return {.role = step == rule.steps.back() ? Role::kScorer : Role::kHelper};
  if (step == rule.writer)
    return {.role = Role::kWriter, .writer = projection(params, rule.repeats)};
  if (step != rule.steps.back()) return {};
  return {.role = Role::kJudge,
          .writer = projection(params, rule.repeats),
          .checkpoint = projection(params, std::vector<std::string>{"file"})};
}

Score score_of(std::span<const TrialPart> parts, Goal goal) {
  const std::map<Key, Repeat> checkpoints = best_checkpoints(parts, goal);
  std::vector<Repeat> repeats;
  size_t expected = 0;
  Score score;
  for (const TrialPart& part : parts) {
    score.is_stale |= part.is_stale;
    if (part.role != Role::kScorer && part.role != Role::kWriter) continue;
    ++expected;
    if (part.role == Role::kScorer && part.value) repeats.push_back({*part.value, {part.task}});
    if (part.role == Role::kWriter && checkpoints.contains(part.writer))
      repeats.push_back(checkpoints.at(part.writer));
  }
  std::ranges::stable_sort(
      repeats, [&](const Repeat& a, const Repeat& b) { return is_better(a.value, b.value, goal); });

  double sum = 0;
  for (const Repeat& repeat : repeats) {
    sum += repeat.value;
    score.tasks.insert(score.tasks.end(), repeat.tasks.begin(), repeat.tasks.end());
  }
  score.repeats = static_cast<int>(repeats.size());
  if (!repeats.empty()) score.value = sum / score.repeats;
  score.fate = fate_by_states(parts, repeats.empty() || repeats.size() < expected)
                   .value_or(std::isfinite(sum) ? Score::Fate::kScored : Score::Fate::kDiverged);
  return score;
}

}  // namespace muster::search

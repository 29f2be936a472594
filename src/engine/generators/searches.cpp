#include "engine/generators/searches.h"

#include <algorithm>
#include <cmath>

#include "base/mistake.h"
#include "engine/generators/stored_trials.h"
#include "search/trials/findings.h"

namespace muster {
namespace {

using search::Score;
using search::Setting;
using search::Study;
using Method = search::Rule::Method;

constexpr int64_t kMostExamples = 10'000;

size_t no_reports(TaskIndex) { return 0; }

// Of any one search.
int64_t most_off_grid(const search::Rule& rule, const std::vector<StoredTrial>& trials) {
  const auto is_point = [](const search::SearchedParam& param, double value) {
    return param.dimension.can_give(value);
  };
  std::map<size_t, int64_t> counts;
  int64_t most = 0;
  for (const StoredTrial& trial : trials) {
    if (trial.has_begun && !std::ranges::equal(rule.params, trial.draw.setting, is_point))
      most = std::max(most, ++counts[trial.draw.search]);
  }
  return most;
}

}  // namespace

Searches::Searches(Campaign& campaign, TaskSource& source)
    : campaign_(campaign), source_(source.trials()), tasks_per_trial_(campaign.steps.size()) {
  if (source_ == nullptr) return;
  rule_ = source_->rule();
  for (const auto& search : source_->searches()) studies_.emplace_back(rule_, search.split);
}

const Searches::Trial* Searches::trial_of(const Task& task) const {
  if (campaign_.step_of(task).searched != Searched::kDecides) return nullptr;
  const auto trial = trials_.find(search::trial_number_in(task.params).value_or(-1));
  return trial != trials_.end() ? &trial->second : nullptr;
}

bool Searches::draws_more() const { return std::ranges::any_of(studies_, &Study::draws_more); }

std::vector<int64_t> Searches::tasks_to_come(int64_t most_trials) const {
  int64_t trials = 0;
  for (const Study& study : studies_) trials += study.trials_to_come();
  std::vector<int64_t> tasks = tasks_per_trial_;
  for (int64_t& count : tasks) count *= std::min(trials, most_trials);
  return tasks;
}

// Before a plan.

void Searches::with_mistakes_as_errors(const std::function<void()>& action) {
  if (source_ == nullptr) return;
  Diagnostics diagnostics;
  attempt(diagnostics, action);
  diagnostics.throw_if_errors();
  campaign_.is_searching = draws_more();
}

void Searches::restore(const ForEachRecord& records) {
  with_mistakes_as_errors([&] {
    const StoredTrials stored = find_trials(campaign_, *source_, records);
    // A whole grid runs all of its points, whatever else has run before.
    if (rule_.method == Method::kGrid &&
        search::count_combinations(space_of(0)) <= static_cast<double>(rule_.samples))
      rule_.samples += most_off_grid(rule_, stored.trials);
    std::vector<int64_t> room(studies_.size(), rule_.samples);
    for (const StoredTrial& trial : stored.trials)
      room[trial.draw.search] -= trial.has_begun ? 1 : 0;
    for (const StoredTrial& trial : stored.trials) {
      if (trial.has_begun || (is_inside(trial.draw) && room[trial.draw.search]-- > 0))
        add(trial.draw, trial.number);
    }
    next_number_ = stored.next_number;
  });
}

void Searches::draw_ahead() {
  with_mistakes_as_errors([&] {
    for (size_t search = 0; search < studies_.size(); ++search) {
      const Study& study = studies_[search];
      while (study.draws_more() && (study.trials().empty() || !rule_.awaits_results()))
        take(search, next_choice(search, no_reports)());
      note_use(search);
    }
  });
}

void Searches::draw_examples() {
  with_mistakes_as_errors([&] {
    for (size_t search = 0; search < studies_.size(); ++search) {
      while (studies_[search].draws_more() && std::ssize(trials_) < kMostExamples) {
        const search::Start* start = next_start(search);
        take(search, start != nullptr ? start->draw.setting : sequence_of(search).next());
      }
    }
  });
}

// Whether anything is left must be known before the plan, which redoes what awaits the search.
void Searches::note_use(size_t search) {
  if (studies_[search].draws_more() && next_start(search) == nullptr &&
      !search::draw(space_of(search), history_of(search, no_reports), rule_.seed))
    take(search, std::nullopt);
}

bool Searches::is_inside(const search::Draw& draw) const {
  return search::is_in_range(space_of(draw.search).dimensions, draw.setting);
}

// Scores.

void Searches::take_in_new_tasks() {
  for (; known_tasks_ < campaign_.tasks.size(); ++known_tasks_) {
    const Task& task = campaign_.tasks[known_tasks_];
    if (trial_of(task) == nullptr) continue;
    const int64_t number = search::trial_number_in(task.params).value_or(0);
    trials_.at(number).tasks.push_back(known_tasks_);
    changed_.insert(number);
  }
}

void Searches::note_change(const Task& task) {
  if (trial_of(task) != nullptr) changed_.insert(search::trial_number_in(task.params).value_or(0));
}

void Searches::score_all_anew() {
  for (const auto& [number, trial] : trials_) changed_.insert(number);
}

bool Searches::score(const MetricLookup& metric) {
  if (source_ == nullptr) return false;
  take_in_new_tasks();
  for (const int64_t number : changed_) {
    const Trial& trial = trials_.at(number);
    const bool is_over = std::ranges::all_of(trial.tasks, [&](TaskIndex index) {
      return !campaign_.tasks[index].counts() || has_ended(campaign_.tasks[index].progress.state);
    });
    std::vector<search::TrialPart> parts;
    for (const TaskIndex index : trial.tasks) {
      const Task& task = campaign_.tasks[index];
      if (!task.counts()) continue;
      const std::string& step = campaign_.step_of(task).name;
      search::TrialPart& part = parts.emplace_back(search::part_for(rule_, step, task.params));
      part.task = index;
      part.progress = task.progress;
      part.is_stale = task.is_stale();
      if (is_over && step == rule_.steps.back() && !rule_.metric.empty())
        part.value = metric(index, rule_.metric);
    }
    studies_[trial.search].rescore(number, search::score_of(parts, rule_.goal));
    is_over ? void(unfinished_.erase(number)) : void(unfinished_.insert(number));
  }
  return !std::exchange(changed_, {}).empty();
}

// Further trials.

const search::Start* Searches::next_start(size_t search) const {
  for (const search::Start& start : source_->searches()[search].starts) {
    const auto agrees = [&](const Setting& setting) {
      return std::ranges::equal(start.given, setting, [](double given, double tried) {
        return std::isnan(given) || given == tried;
      });
    };
    const auto [first_twin, last_twin] = twins_.equal_range(search);
    if (std::ranges::none_of(
            studies_[search].trials(),
            [&](const Study::Entry& entry) { return agrees(trial(entry.number).setting); }) &&
        std::none_of(first_twin, last_twin, [&](const auto& twin) { return agrees(twin.second); }))
      return &start;
  }
  return nullptr;
}

search::Sequence& Searches::sequence_of(size_t search) {
  if (const auto known = sequences_.find(search); known != sequences_.end()) return known->second;
  auto sequence = rule_.method == Method::kGrid
                      ? search::Sequence::grid(space_of(search))
                      : search::Sequence::random(space_of(search), rule_.seed);
  for (const Study::Entry& entry : studies_[search].trials())
    sequence.leave_out(trial(entry.number).setting);
  return sequences_.emplace(search, std::move(sequence)).first->second;
}

std::vector<search::Trial> Searches::history_of(size_t search, const Reports& reports) const {
  std::vector<search::Trial> history;
  for (const auto& [number, params, score] : studies_[search].trials()) {
    const Trial& known = trial(number);
    search::Trial& told = history.emplace_back(search::as_trial(score, rule_.goal));
    told.setting = known.setting;
    if (score.fate != Score::Fate::kCutShort) continue;
    for (const TaskIndex task : known.tasks) {
      if (campaign_.tasks[task].progress.is_pruned)
        told.progress = std::max(told.progress, static_cast<double>(reports(task)));
    }
  }
  for (auto [twin, end] = twins_.equal_range(search); twin != end; ++twin)
    history.push_back({twin->second, search::Trial::Fate::kUnknown});
  return history;
}

Searches::Choice Searches::next_choice(size_t search, const Reports& reports) {
  if (const search::Start* start = next_start(search))
    return [setting = start->draw.setting] { return setting; };
  if (rule_.method != Method::kLearn)
    return [&sequence = sequence_of(search)] { return sequence.next(); };
  return [&space = space_of(search), history = history_of(search, reports), seed = rule_.seed] {
    return search::suggest(space, history, seed);
  };
}

std::vector<Membership> Searches::take(size_t search, const std::optional<Setting>& chosen) {
  if (!chosen) {
    rule_.used_up.insert(rule_.key_of(studies_[search].split()));
    return {};
  }
  const search::Start* start = next_start(search);
  const bool is_start =
      start != nullptr && search::key_of(start->draw.setting) == search::key_of(*chosen);
  return add(is_start ? start->draw : source_->spell(search, *chosen), next_number_);
}

std::vector<Membership> Searches::add(const search::Draw& draw, int64_t number) {
  const size_t first = campaign_.tasks.size();
  std::vector<Membership> joined = source_->grow(campaign_, draw, number);
  if (const auto sequence = sequences_.find(draw.search); sequence != sequences_.end())
    sequence->second.leave_out(draw.setting);
  if (campaign_.tasks.size() == first) {
    twins_.emplace(draw.search, draw.setting);
    return joined;
  }
  std::ranges::fill(tasks_per_trial_, 0);
  for (size_t index = first; index < campaign_.tasks.size(); ++index) {
    const Task& task = campaign_.tasks[index];
    if (search::trial_number_in(task.params)) ++tasks_per_trial_[campaign_.kind_of(task).step];
  }
  trials_[number] = {draw.search, draw.setting, {}, !is_inside(draw)};
  studies_[draw.search].add({number, draw.params});
  unfinished_.insert(number);
  next_number_ = number + 1;
  take_in_new_tasks();
  return joined;
}

void Searches::drop(int64_t number) {
  studies_[trial(number).search].drop(number);
  trials_.erase(number);
  changed_.erase(number);
  unfinished_.erase(number);
}

}  // namespace muster

#include "engine/run/search_generator.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "engine/plan/search_limits.h"

namespace muster {
namespace {

using search::Score;
using search::Study;

constexpr size_t kMostSearchesShown = 8;

}  // namespace

void SearchGenerator::begin() {
  searches.score_all_anew();
  const search::Rule& rule = searches.rule();
  if (!campaign.is_searching) return;
  if (!may_draw_trials(rule, options)) {
    return observer.note(fmt::format("the search goes on only in a launch with all new tasks of {}",
                                     join(rule.steps, ", ")));
  }
  const size_t count = searches.studies().size();
  std::string words =
      fmt::format("searching {} for the {} {}", count_of(std::ssize(rule.params), "parameter"),
                  rule.goal == Goal::kMin ? "lowest" : "highest", rule.metric);
  if (count > 1) words += fmt::format(", for each {} apart", join(rule.split_by, " and "));
  if (const auto limit = trials_at_once(rule, campaign, options.capacity); limit < rule.samples)
    words += fmt::format(", at most {} at a time", count_of(limit, "trial"));
  observer.note(words);
}

// When to draw.

bool SearchGenerator::may_draw() const {
  return campaign.is_searching && !has_given_up_ && !around_.worker.is_closed() &&
         !around_.ledger.is_winding_down() && may_draw_trials(searches.rule(), options);
}

// Whether something that all trials need has failed.
bool SearchGenerator::is_blocked() const {
  return std::ranges::any_of(searches.studies(), [&](const Study& study) {
    if (study.trials().empty()) return false;
    return std::ranges::any_of(
        searches.trial(study.trials().back().number).tasks, [&](TaskIndex task) {
          const Readiness readiness = dependencies.readiness(task);
          return readiness.verdict == Readiness::Verdict::kDoomed &&
                 campaign.steps[campaign.gates[readiness.gate].step].searched == Searched::kNo;
        });
  });
}

// Of the searches that may have a further trial now, the one with the fewest.
std::optional<size_t> SearchGenerator::search_with_room() const {
  if (!may_draw() || around_.metrics.has_backlog()) return std::nullopt;
  const std::vector<Study>& studies = searches.studies();
  std::vector<int64_t> running(studies.size());
  const Task* model = nullptr;
  for (const int64_t number : searches.unfinished()) {
    const Searches::Trial& trial = searches.trial(number);
    ++running[trial.search];
    model = &campaign.tasks[trial.tasks.front()];
    const bool waits = std::ranges::any_of(trial.tasks, [&](TaskIndex index) {
      const Task& task = campaign.tasks[index];
      const bool is_first = campaign.kind_of(task).step == campaign.kind_of(*model).step;
      return around_.tasks.is<standing::Ready>(index) ||
             (is_first && task.is_unfinished() && around_.tasks.is<standing::Idle>(index));
    });
    if (waits) return std::nullopt;
  }
  if ((model != nullptr && !around_.worker.might_fit(campaign.kind_of(*model))) || is_blocked())
    return std::nullopt;

  const int64_t limit = trials_at_once(searches.rule(), campaign, options.capacity);
  std::optional<size_t> chosen;
  for (size_t search = 0; search < studies.size(); ++search) {
    if (studies[search].course() == Study::Course::kGoesOn && running[search] < limit &&
        (!chosen || studies[search].trials().size() < studies[*chosen].trials().size()))
      chosen = search;
  }
  return chosen;
}

// Drawing.

void SearchGenerator::prepare(os::Poller& poller) {
  if (const auto search = call_.is_under_way() ? std::nullopt : search_with_room()) choose(*search);
  call_.prepare(poller);
}

void SearchGenerator::choose(size_t search) {
  const auto reports = std::bind_front(&EarlyStopping::reports_of, &around_.stopping);
  call_.begin([this, search, choice = searches.next_choice(search, reports)](
                  const std::stop_token&) -> os::BackgroundCall::Completion {
    try {
      return [this, search, chosen = choice()] { take(search, chosen); };
    } catch (const Error& error) {
      return [this, error] { give_up(error); };
    }
  });
}

void SearchGenerator::take(size_t search, const std::optional<search::Setting>& chosen) {
  if (!may_draw() || !searches.studies()[search].draws_more()) return;
  has_news_ = true;
  try {
    std::ranges::copy(searches.take(search, chosen), std::back_inserter(growth_.joined));
  } catch (const Error& error) {
    give_up(error);
  }
  if (!chosen) run.store().save_search(search::encode(searches.rule()));
}

void SearchGenerator::give_up(const Error& error) {
  has_given_up_ = true;
  growth_.problems.push_back(
      {fmt::format("the search cannot make its next trial: {}", error.what()), error.hint(), true});
}

// Consequences.

Growth SearchGenerator::take_growth() {
  // A huge log is read little by little, and must not be asked for before that is done.
  if (!around_.metrics.has_backlog()) {
    has_news_ |= searches.score(std::bind_front(&MetricCollector::value, &around_.metrics));
    if (std::exchange(has_news_, false)) draw_conclusions();
  }
  return std::exchange(growth_, {});
}

void SearchGenerator::draw_conclusions() {
  const std::vector<Study>& studies = searches.studies();
  for (size_t search = 0; search < studies.size(); ++search) {
    const Study& study = studies[search];
    if (study.course() == Study::Course::kReachedTarget) drop_unstarted_trials(search);
    if (study.lacks_metric() && reported_.insert(search).second) report_lack_of_metric(study);
  }
  growth_.ends_search = campaign.is_searching && !searches.draws_more();
  tell_news();
}

void SearchGenerator::drop_unstarted_trials(size_t search) {
  for (const int64_t number : std::set(searches.unfinished())) {
    const Searches::Trial& trial = searches.trial(number);
    const auto has_begun = [&](TaskIndex task) { return campaign.tasks[task].progress.serial > 0; };
    if (trial.search != search || std::ranges::any_of(trial.tasks, has_begun)) continue;
    for (TaskIndex index = trial.tasks.front(); index < campaign.tasks.size(); ++index) {
      if (search::trial_number_in(campaign.tasks[index].params) == number)
        growth_.superseded.push_back(index);
    }
    searches.drop(number);
  }
}

void SearchGenerator::report_lack_of_metric(const Study& study) {
  const int64_t silent = study.count(Score::Fate::kSilent);
  const int64_t ended = silent + study.count(Score::Fate::kFailed);
  growth_.problems.push_back(
      {fmt::format("the {} {}: {} {}", study.title(),
                   study.course() == Study::Course::kLacksMetric ? "has stopped" : "has no result",
                   count_of(ended, "trial has", "trials have"),
                   silent > 0 ? fmt::format("ended without the metric '{}'", searches.rule().metric)
                              : "failed"),
       silent > 0 ? "correct the metric's name or pattern, or have the program give it; the same "
                    "command then goes on"
                  : "mend what makes them fail; the same command then tries them again and goes on",
       true});
}

void SearchGenerator::tell_news() {
  const std::vector<Study>& studies = searches.studies();
  SearchNews news{.tasks_to_come = searches.tasks_to_come()};
  if (!may_draw_trials(searches.rule(), options)) news.tasks_to_come.clear();
  const bool is_first = told_best_.empty();
  told_best_.resize(studies.size(), -1);
  for (size_t search = 0; search < studies.size(); ++search) {
    const Study& study = studies[search];
    if (search < kMostSearchesShown) news.searches.push_back(study.standing());
    const int64_t best = study.best() != nullptr ? study.best()->number : -1;
    if (std::exchange(told_best_[search], best) != best && best >= 0 && !is_first)
      observer.note(fmt::format("{}: {}", study.title(), study.standing().best));
  }
  observer.searched(std::move(news));
}

}  // namespace muster

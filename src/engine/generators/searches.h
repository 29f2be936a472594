// The trials of a campaign's searches: those that its run has, and how each further one is chosen.
//
// Nothing is stored but tasks. A trial is the tasks that share a value of `muster.trial`, so it is
// as safe as they are, and any stored task with a setting that the search could have had becomes
// one.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/task_source.h"
#include "search/trials/sequence.h"
#include "search/trials/study.h"
#include "search/trials/trial_source.h"

namespace muster {

class Searches {
 public:
  struct Trial {
    size_t search = 0;
    search::Setting setting;
    std::vector<TaskIndex> tasks;  // Those that lead to its metric.
    bool is_outside = false;       // Of the space as that is now.
  };
  using Reports = std::function<size_t(TaskIndex task)>;  // How many values halving has seen.
  using Choice = std::function<std::optional<search::Setting>()>;

  // Both must outlive this. For a campaign without a search, there are no studies.
  Searches(Campaign& campaign, TaskSource& source);
  Searches(const Searches&) = delete;
  Searches& operator=(const Searches&) = delete;

  const search::Rule& rule() const { return rule_; }
  const std::vector<search::Study>& studies() const { return studies_; }
  const Trial& trial(int64_t number) const { return trials_.at(number); }
  const std::set<int64_t>& unfinished() const { return unfinished_; }  // As last scored.
  const Trial* trial_of(const Task& task) const;
  bool draws_more() const;
  std::vector<int64_t> tasks_to_come(int64_t most_trials = INT64_MAX) const;  // By step.

  // Before a plan. These add tasks without ids to the campaign, and throw InputError.
  void restore(const ForEachRecord& records);
  void draw_ahead();     // The trials that no result has a say in.
  void draw_examples();  // For a dry run: random ones in place of the others.

  void note_change(const Task& task);
  // Scores the trials that have changed. Gives whether there were any.
  bool score(const MetricLookup& metric);
  void score_all_anew();  // At the next score().

  // What chooses the search's next setting. It may run on another thread, one at a time, and
  // throws Error.
  Choice next_choice(size_t search, const Reports& reports);
  // Adds the trial that was chosen, or notes that the space is used up. Throws Error.
  std::vector<Membership> take(size_t search, const std::optional<search::Setting>& chosen);
  void drop(int64_t number);  // Forgets a trial that has not started.

 private:
  const search::Space& space_of(size_t search) const { return source_->searches()[search].space; }
  std::vector<Membership> add(const search::Draw& draw, int64_t number);
  bool is_inside(const search::Draw& draw) const;
  const search::Start* next_start(size_t search) const;
  search::Sequence& sequence_of(size_t search);
  std::vector<search::Trial> history_of(size_t search, const Reports& reports) const;
  void note_use(size_t search);
  void take_in_new_tasks();
  void with_mistakes_as_errors(const std::function<void()>& action);

  Campaign& campaign_;
  search::TrialSource* source_;
  search::Rule rule_;
  std::vector<search::Study> studies_;
  std::map<int64_t, Trial> trials_;  // By number. The numbers count through all searches.
  int64_t next_number_ = 0;
  std::map<size_t, search::Sequence> sequences_;
  // Settings that turned out to give the very tasks of an earlier trial, by search.
  std::multimap<size_t, search::Setting> twins_;

  TaskIndex known_tasks_ = 0;
  std::vector<int64_t> tasks_per_trial_;  // By step.
  std::set<int64_t> changed_;
  std::set<int64_t> unfinished_;
};

}  // namespace muster

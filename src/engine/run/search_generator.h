// The generator behind `search`: a further trial whenever there is room for one.
//
// A setting is chosen as late as can be, so that all results so far have a say in it, and on
// another thread, so that the run loop never waits for that.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "engine/run/early_stopping.h"
#include "engine/run/ledger.h"
#include "os/background_call.h"

namespace muster {

class SearchGenerator : public Generator, private Launched {
 public:
  // What it looks at. All of it must outlive the generator.
  struct Surroundings {
    const TaskTable& tasks;
    const Worker& worker;
    const Ledger& ledger;
    const EarlyStopping& stopping;
    MetricCollector& metrics;
  };

  SearchGenerator(const Launched& launched, const Surroundings& surroundings)
      : Launched(launched), around_(surroundings) {}

  void begin() override;
  Growth take_growth() override;
  void settled(TaskIndex task) override { searches.note_change(campaign.tasks[task]); }

  void prepare(os::Poller& poller) override;
  void work(const os::Poller& poller) override { call_.finish_if_done(poller); }
  bool is_busy() const override { return call_.is_under_way() || search_with_room(); }

 private:
  bool may_draw() const;
  bool is_blocked() const;
  std::optional<size_t> search_with_room() const;
  void choose(size_t search);
  void take(size_t search, const std::optional<search::Setting>& chosen);
  void give_up(const Error& error);

  void draw_conclusions();
  void drop_unstarted_trials(size_t search);
  void report_lack_of_metric(const search::Study& study);
  void tell_news();

  Surroundings around_;
  Growth growth_;
  bool has_news_ = true;
  bool has_given_up_ = false;
  std::set<size_t> reported_;       // The searches whose lack of the metric has been told.
  std::vector<int64_t> told_best_;  // By search: the number of the trial.
  os::BackgroundCall call_;         // Last, so that it ends first.
};

}  // namespace muster

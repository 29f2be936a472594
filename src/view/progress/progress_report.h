// What `muster run` shows on stderr: live progress on a terminal, and plain lines elsewhere.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "model/run_observer.h"
#include "os/throttle.h"
#include "view/progress/live_area.h"
#include "view/text/console.h"
#include "view/text/style.h"

namespace muster {

class ProgressReport : public RunObserver {
 public:
  // A quiet report tells only of failures and warnings. `on_began` is called once the run is under
  // way and all that went before has been written, and may lead stderr elsewhere.
  explicit ProgressReport(bool quiet, std::function<void()> on_began = nullptr);

  void note(const std::string& message) override;
  void warn(const std::string& message, const std::string& hint) override;
  void warn(const Diagnostics& diagnostics) override;

  void began(const Campaign& campaign, const Capacity& capacity) override;
  void adopted(TaskIndex task, Timestamp started) override;
  void handed_over() override;
  void added(TaskIndex task) override;
  void removed(TaskIndex index) override;
  void changed(const TaskChange& change) override;
  void searched(SearchNews news) override;
  void expects_end(Timestamp at) override;
  bool is_live() const override { return live_.has_value(); }
  void measured(TaskIndex task, const std::vector<MetricValue>& metrics) override;
  void sampled(const std::vector<Card>& cards) override { cards_ = cards; }
  std::optional<Instant> refresh(Instant now) override;
  void finished() override;

 private:
  void print_end_of_attempt(const Task& task, const TaskChange& change);
  std::string next_steps() const;

  bool quiet_;
  std::function<void()> on_began_;
  Style style_;
  Console console_;

  const Campaign* campaign_ = nullptr;
  StateCounts counts_;
  std::optional<LiveArea> live_;
  std::vector<Card> cards_;
  std::vector<SearchStanding> searches_;
  int64_t tasks_to_come_ = 0;
  int64_t failures_shown_ = 0;

  Instant began_;
  os::Throttle frames_{20};
  bool has_seen_metrics_ = false;
  bool has_news_ = true;
};

}  // namespace muster

// A run's dealings with the cards: watching them, claiming them, and measuring its tasks.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "model/command.h"
#include "model/run_observer.h"
#include "os/throttle.h"
#include "probe/gpu/monitor.h"
#include "worker/gpu_observation.h"

namespace muster {

struct GpuOptions {
  std::optional<std::string> devices;
  bool ignores_strangers = false;    // Their memory still counts.
  bool leaves_cards_alone = false;   // The launch starts no task on this machine.
  bool has_cards_to_itself = false;  // As in a cluster's job.
  std::string shares_with;           // But for the runs that name the same here.
  bool leaves_names_alone = false;   // Each task has all cards, as the cluster has named them.
};

class GpuAllocator {
 public:
  // Leaves the driver alone unless some task may want a card. Throws UsageError.
  GpuAllocator(const Campaign& campaign, const GpuOptions& options, RunObserver& observer);

  void describe(Capacity& capacity) const;
  void tell_notes() const;
  const GpuState& state() const { return state_; }

  // Takes a fresh sample, and keeps other runs from deciding until the result is destroyed. Nothing
  // while another run is deciding.
  std::optional<os::Fd> begin_decision();

  // Tells a command which cards it has. A variable that the command sets itself is left alone.
  void add_variables(TaskIndex task, const Allocation& allocation, Variables& env) const;

  // Call claim() before the attempt can start, or when it is adopted.
  void claim(TaskIndex task, const AttemptStarted& start, const std::string& journal,
             bool is_adopted);
  // Corrects an ending for want of memory by whether the task really shared its card.
  void release(TaskIndex task, Outcome& outcome);

  std::vector<GpuReport> take_reports() { return std::exchange(reports_, {}); }

  void rate(const std::string& id, CardHealth health);

  // Nothing has to be watched unless tasks hold cards or wait for them.
  std::optional<Instant> next_sample(bool has_waiting_tasks) const;
  void sample();

 private:
  struct Holding {
    Allocation allocation;
    PostedClaim posted;
    GpuObservation seen;
    bool is_adopted = false;
    bool had_company = false;
  };

  const Card* card_called(const std::string& id) const;
  void observe(TaskIndex task, Holding& holding, Bytes memory);
  void post(Holding& holding);
  void judge_overflow(TaskIndex task, const Holding& holding, Outcome& outcome) const;
  void report_overuse(TaskIndex task, const Holding& holding);
  Bytes posted_memory(const std::string& token) const;
  void report_success(TaskIndex task, const Holding& holding);

  const Campaign& campaign_;
  RunObserver& observer_;
  GpuOptions options_;
  std::unique_ptr<GpuMonitor> monitor_;
  bool shows_named_cards_ = false;
  GpuState state_;
  std::map<std::string, CardHealth> healths_;  // By id.
  std::vector<GpuReport> reports_;
  std::map<TaskIndex, Holding> holdings_;
  std::set<StepIndex> told_of_unseen_memory_;
  std::set<StepIndex> told_of_overuse_;
  bool has_told_of_pids_ = false;

  std::optional<Instant> locked_out_since_;
  bool has_told_of_lock_ = false;

  Instant sampled_;
  Instant last_change_;  // When a task last started or ended.
  os::Throttle samples_{10, {}, std::chrono::seconds(10)};
};

}  // namespace muster

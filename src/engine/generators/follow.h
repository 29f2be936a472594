// The generator behind `follow`: tasks for each checkpoint that another step's tasks write.
#pragma once

#include <set>

#include "engine/generators/followed_checkpoints.h"
#include "engine/generators/writer_watch.h"
#include "model/generator.h"

namespace muster {

class FollowGenerator : public Generator {
 public:
  // The references must outlive this. `metric` tells which checkpoints a pick may still want.
  FollowGenerator(const Campaign& campaign, FollowedCheckpoints& checkpoints, Store& store,
                  MetricLookup metric)
      : campaign_(campaign), checkpoints_(checkpoints), store_(store), metric_(std::move(metric)) {}

  void finish() override;
  Growth take_growth() override;

  std::optional<std::string> hold(TaskIndex task) override;
  std::optional<Withdrawn> objection(TaskIndex task) override {
    return checkpoints_.objection(campaign_.tasks[task]);
  }
  std::vector<FollowedFiles> files_to_link(TaskIndex task) override {
    return checkpoints_.followed_files(task);
  }
  std::vector<TaskIndex> take_released() override;

  void started(TaskIndex task) override { writers_.started(task); }
  void stopping(TaskIndex task) override { writers_.is_being_ended(task); }
  void review(TaskIndex task, Outcome& outcome) override {
    checkpoints_.check_reading(campaign_.tasks[task], outcome);
  }
  void attempt_ended(TaskIndex task, const Outcome& outcome) override {
    writers_.ended(task, outcome);
  }
  void settled(TaskIndex task) override;

  void prepare(os::Poller& poller) override;
  void work(const os::Poller& poller) override;
  bool is_busy() const override { return checkpoints_.holder().is_busy(); }

 private:
  bool awaits_copy(TaskIndex task) const;

  const Campaign& campaign_;
  FollowedCheckpoints& checkpoints_;
  Store& store_;
  MetricLookup metric_;
  WriterWatch writers_{campaign_, checkpoints_};
  std::set<TaskIndex> held_;
  bool may_release_copies_ = false;
};

}  // namespace muster

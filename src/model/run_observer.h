// How the engine tells people what is going on, without knowing who listens.
#pragma once

#include <optional>
#include <string>

#include "base/diagnostics.h"
#include "base/units.h"
#include "model/campaign.h"
#include "model/search_standing.h"
#include "model/task_record.h"

namespace muster {

struct TaskChange {
  TaskIndex task = 0;
  State before = State::kPending;
  std::string reason;
  std::optional<Duration> duration;  // Of the attempt that has just ended.
  std::vector<MetricValue> metrics;  // If they could be read at once.
};

struct SearchNews {
  std::vector<SearchStanding> searches;  // The first few.
  std::vector<int64_t> tasks_to_come;    // By step, as far as can be told.
};

// No call may block for long: the campaign waits meanwhile.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  virtual void note(const std::string& message) = 0;
  virtual void warn(const std::string& message, const std::string& hint) = 0;
  virtual void warn(const Diagnostics& diagnostics) = 0;

  // `campaign` has been checked and stored, and stays valid until finished().
  virtual void began(const Campaign& campaign, const Capacity& capacity) = 0;
  virtual void adopted(TaskIndex task, Timestamp started) = 0;
  // The cluster has all that it can be given for now.
  virtual void handed_over() = 0;
  virtual void added(TaskIndex task) = 0;
  virtual void removed(TaskIndex task) = 0;  // Called just before the task is removed.
  virtual void changed(const TaskChange& change) = 0;
  virtual void searched(SearchNews news) = 0;
  virtual void expects_end(Timestamp at) = 0;  // Of the launch.

  // Only a live observer is told of running tasks' metrics, since they have to be polled for.
  virtual bool is_live() const = 0;
  virtual void measured(TaskIndex task, const std::vector<MetricValue>& metrics) = 0;
  virtual void sampled(const std::vector<Card>& cards) = 0;

  // Called before every wait. Gives the time by which the observer wants to be called again.
  virtual std::optional<Instant> refresh(Instant now) = 0;
  virtual void finished() = 0;
};

class SilentObserver : public RunObserver {
 public:
  void note(const std::string&) override {}
  void warn(const std::string&, const std::string&) override {}
  void warn(const Diagnostics&) override {}
  void began(const Campaign&, const Capacity&) override {}
  void expects_end(Timestamp) override {}
  void adopted(TaskIndex, Timestamp) override {}
  void handed_over() override {}
  void added(TaskIndex) override {}
  void removed(TaskIndex) override {}
  void changed(const TaskChange&) override {}
  void searched(SearchNews) override {}
  bool is_live() const override { return false; }
  void measured(TaskIndex, const std::vector<MetricValue>&) override {}
  void sampled(const std::vector<Card>&) override {}
  std::optional<Instant> refresh(Instant) override { return std::nullopt; }
  void finished() override {}
};

}  // namespace muster

// The tasks that a pool has taken, and no worker has yet. They wait in lines of like tasks.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/campaign.h"
#include "places/cluster/protocol/mailbox.h"
#include "schedule/forecast/forecast.h"

namespace muster {

struct Line {
  struct Key {
    KindIndex kind = 0;
    uint64_t terms = 0;  // Sums up what a worker's job must have been submitted with.
    bool is_retry = false;
    std::optional<TaskId> beside;  // A running task that these are to share a host with.

    auto operator<=>(const Key&) const = default;
  };
  struct Entry {
    TaskIndex index = 0;
    mail::Task mail;
  };

  Key key;
  std::deque<Entry> tasks;

  const JobTask& sample() const { return tasks.front().mail.job_task; }
  const Request& request() const { return sample().order().start.allocation.request; }
};

class Backlog {
 public:
  explicit Backlog(const Campaign& campaign) : campaign_(campaign) {}

  void consult(const Forecast& forecast) { forecast_ = &forecast; }
  // Brings the tasks' order, times and needs up to date. Gives whether they may have changed.
  bool follow_forecast();

  void add(const Line::Key& key, Line::Entry entry);
  Line::Entry pop(Line& line);
  bool remove(TaskId task);

  // In the scheduler's order, and none of them empty. They last until the next call.
  std::vector<Line*> lines();
  int64_t size() const { return size_; }
  int64_t size_of(const Kind& kind) const;
  uint64_t removals() const { return removals_; }

 private:
  void note_removal(const Line& line);
  void size_up(Line::Entry& entry) const;
  int rank_of(const Line::Entry& entry) const;

  const Campaign& campaign_;
  const Forecast* forecast_ = nullptr;
  uint64_t revision_ = 0;
  std::map<Line::Key, Line> lines_;
  std::map<uint64_t, int64_t> by_kind_;  // By its id.
  int64_t size_ = 0;
  uint64_t removals_ = 0;
};

}  // namespace muster

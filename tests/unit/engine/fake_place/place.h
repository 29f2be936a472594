// All that it takes to be a place: an executor, and an entry that opens it.
#pragma once

#include <set>

#include "engine/fake_place/site.h"
#include "places/place.h"

namespace muster::fake {

class SiteExecutor : public Executor {
 public:
  SiteExecutor(Site& site, const ExecutorContext& context) : site_(site), context_(context) {}
  ~SiteExecutor() override { site_.behind.clear(); }  // A short queue needs its runner.

  std::optional<Event::What> submit(const Assignment& assignment) override {
    Order order = assignment.make_order(0, assignment.allocation);
    assignment.record(order);
    if (site_.is_queue) {
      unsent_[order.task] = {order, assignment.needs};
      return Queued{"fake"};
    }
    if (assignment.behind) {
      site_.behind[*assignment.behind].push_back(std::move(order));
      return std::nullopt;
    }
    site_.around_submit();
    site_.begin(std::move(order));
    site_.around_submit();
    told_.insert(site_.journal.size() - 1);
    return site_.journal.back().what;
  }

  void adopt(const TaskRecord& task) override {
    if (!site_.running.contains(task.id) && !site_.waiting.contains(task.id))
      site_.journal.push_back({task.id, Returned()});
  }

  void stop(TaskId task, Urgency urgency) override {
    if (unsent_.erase(task) > 0 || site_.waiting.erase(task) > 0)
      site_.journal.push_back({task, Returned()});
    for (const auto& [leader, queue] : site_.behind) {
      if (std::ranges::count(queue, task, &Order::task) > 0) site_.decline_behind(leader);
    }
    const auto running = site_.running.find(task);
    if (running == site_.running.end() || urgency == Urgency::kRetract) return;
    const Ending ending = urgency == Urgency::kEarlyStop ? Ending::kStopped : Ending::kCancelled;
    site_.after(
        seconds(urgency == Urgency::kAtOnce ? 0 : 0.5),
        [&site = site_, attempt = running->second, ending] { site.end(*attempt, ending, 143); });
  }

  void prepare(os::Poller& poller) override {
    if (!unsent_.empty()) context_.commit();
    for (; !unsent_.empty(); site_.around_submit()) {
      site_.around_submit();
      site_.enqueue(std::move(unsent_.extract(unsent_.begin()).mapped()));
    }
    if (heard_ < site_.journal.size()) poller.wake_at(Instant());
  }

  std::vector<Event> collect(const os::Poller&) override {
    std::vector<Event> events;
    for (; heard_ < site_.journal.size(); ++heard_) {
      if (!told_.contains(heard_)) events.push_back(site_.journal[heard_]);
    }
    return events;
  }

  bool is_queue() const override { return site_.is_queue; }
  void describe(Capacity& capacity) override {
    capacity.queue = site_.is_queue ? "the fake" : "";
    capacity.delegates_limits = context_.options.submits_ahead;
    capacity.cards = site_.gpus.cards;
  }
  const GpuState& cards() const override { return site_.gpus; }
  std::optional<size_t> short_queue_length(TaskId running) const override {
    return site_.running.contains(running) ? std::optional(site_.behind[running].size())
                                           : std::nullopt;
  }

  std::vector<Event> recover(const JournalOffsets& known) override {
    heard_ = known.contains("fake") ? known.at("fake") : 0;
    return collect({});
  }
  std::vector<Event> catch_up() override { return collect({}); }
  JournalOffsets offsets() const override { return {{"fake", heard_}}; }

  void let_go() override {
    for (const auto& [task, job] : std::exchange(unsent_, {}))
      site_.journal.push_back({task, Returned()});
  }

 private:
  Site& site_;
  const ExecutorContext& context_;
  std::map<TaskId, Site::Job> unsent_;
  size_t heard_ = 0;
  std::set<size_t> told_;  // The places in the journal of the starts that submit() has given.
};

inline Place place_at(Site& site) {
  return {.name = "fake",
          .open =
              [&site](const ExecutorContext& context) {
                return std::make_unique<SiteExecutor>(site, context);
              },
          .has_task = [](const TaskRecord&) { return true; }};
}

}  // namespace muster::fake

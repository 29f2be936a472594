// A place that runs no process, on a clock that jumps from one happening to the next.
//
// The site outlives launches, as supervisors and clusters do. A task's command is its script:
//
//   work s=2.5 fails=1 prints=3,2,1
//
//   s        seconds that an attempt takes           prints   values of "loss V", evenly spaced
//   fails    so many attempts exit with 1            writes   so many files ckpt-N, at its end
//   loses    so many attempts are lost               saves    so many ask to be started again
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/events.h"
#include "os/file.h"
#include "os/process_table.h"
#include "text/fields.h"
#include "worker/executor.h"

namespace muster::fake {

inline std::string word_in(const Order& order, std::string_view name) {
  return FieldReader(trim(split(order.command.argv.back(), '\n').back())).text(name);
}

inline double number_in(const Order& order, std::string_view name) {
  return parse_number(word_in(order, name)).value_or(0);
}

inline Duration seconds(double count) { return Duration(static_cast<int64_t>(count * 1e6)); }

class Site : public os::Clock {
 public:
  struct Attempt {
    Order order;
    Instant began;
    std::optional<Outcome> outcome;
    bool was_queued = false;  // Behind another, in a short queue.

    bool has_succeeded() const { return outcome && outcome->exit_code == 0; }
  };

  struct Job {
    Order order;
    std::vector<Need> needs;
    Instant earliest;
  };

  // What a test sets.
  bool is_queue = false;
  Duration wait_in_queue = seconds(10);
  GpuState gpus;
  std::function<void(const Order&)> before_attempt = [](const Order&) {};
  std::function<void()> around_submit = [] {};
  std::function<void()> before_sleep = [] {};

  // What has happened.
  std::deque<Attempt> attempts;
  std::map<TaskId, Attempt*> running;
  std::map<TaskId, Job> waiting;               // In the queue.
  std::map<TaskId, std::deque<Order>> behind;  // By the running task.
  std::vector<Event> journal;

  Site() { os::use_clock(this); }
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site() override { os::use_clock(nullptr); }

  Instant now() override { return now_; }
  Timestamp wall_clock() override { return Timestamp(now_.time_since_epoch()); }

  void sleep_until(std::optional<Instant> deadline) override {
    before_sleep();
    if (!deadline && agenda_.empty()) throw std::logic_error("the launch waits for ever");
    if (agenda_.empty() || (deadline && *deadline < agenda_.begin()->first)) {
      now_ = std::max(now_, *deadline);
      return;
    }
    auto next = agenda_.extract(agenda_.begin());
    now_ = std::max(now_, next.key());
    next.mapped()();
  }

  void pass(Duration time) {
    for (const Instant end = now_ + time; now_ < end;) sleep_until(end);
  }

  void after(Duration delay, std::function<void()> action) {
    agenda_.emplace(now_ + delay, std::move(action));
  }

  void begin(Order order, bool was_queued = false) {
    before_attempt(order);
    order.start.at = wall_clock();
    order.start.supervisor = "fake";
    order.start.host = os::Host::here().name;
    os::make_folders(order.dir);
    os::write_file(order.dir + "/stdout.log", "");
    Attempt& attempt = attempts.emplace_back(Attempt{order, now_, {}, was_queued});
    running[order.task] = &attempt;
    journal.push_back({order.task, order.start});

    const Duration length = seconds(number_in(order, "s"));
    const std::string prints = word_in(order, "prints");
    const auto values = split(prints, ',');
    for (int64_t i = 0; i < std::ssize(values) && !prints.empty(); ++i) {
      after(length * (i + 1) / (std::ssize(values) + 1),
            [&attempt, line = fmt::format("loss {}\n", values[i])] {
              const std::string log = attempt.order.dir + "/stdout.log";
              if (!attempt.outcome) os::write_file(log, os::read_file(log).value_or("") + line);
            });
    }
    after(length, [this, &attempt] { end_by_script(attempt); });
  }

  void end(Attempt& attempt, Ending ending, std::optional<int> exit_code) {
    if (attempt.outcome) return;
    const Order& order = attempt.order;
    attempt.outcome = {.ending = ending,
                       .at = wall_clock(),
                       .exit_code = exit_code,
                       .cpu_time = Duration(),
                       .reason = exit_code == 0 ? "" : std::string(name_of(ending))};
    running.erase(order.task);
    if (!attempt.has_succeeded()) decline_behind(order.task);
    journal.push_back({order.task, AttemptEnded{order.start.serial, *attempt.outcome}});
    if (auto queue = behind.extract(order.task); queue && !queue.mapped().empty()) {
      Order next = std::move(queue.mapped().front());
      queue.mapped().pop_front();
      behind[next.task] = std::move(queue.mapped());
      begin(std::move(next), true);
    }
    start_jobs();
  }

  void decline_behind(TaskId leader) {
    for (const Order& order : std::exchange(behind[leader], {}))
      journal.push_back({order.task, Returned()});
  }

  void enqueue(Job job) {
    job.earliest = now_ + wait_in_queue;
    const TaskId task = job.order.task;
    waiting[task] = std::move(job);
    after(wait_in_queue, [this] { start_jobs(); });
  }

  bool has_succeeded(TaskId task) const {
    return std::ranges::any_of(attempts, [&](const Attempt& attempt) {
      return attempt.order.task == task && attempt.has_succeeded();
    });
  }

 private:
  void end_by_script(Attempt& attempt) {
    const Order& order = attempt.order;
    if (order.attempt <= number_in(order, "loses")) return end(attempt, Ending::kLost, {});
    if (order.attempt <= number_in(order, "saves")) return end(attempt, Ending::kSaved, 85);
    for (int i = 1; i <= number_in(order, "writes"); ++i)
      os::write_file(fmt::format("{}/ckpt-{}", order.dir, i), "weights");
    end(attempt, Ending::kExited, order.attempt <= number_in(order, "fails") ? 1 : 0);
  }

  // Like a real job, one whose needs have not succeeded only gives its task back.
  void start_jobs() {
    for (auto& [task, job] : std::map(waiting)) {
      const auto is_there = [&](const Need& need) {
        return waiting.contains(need.task) || running.contains(need.task);
      };
      const auto is_met = [&](const Need& need) {
        return need.may_fail || has_succeeded(need.task);
      };
      if (now_ < job.earliest || std::ranges::any_of(job.needs, is_there)) continue;
      waiting.erase(task);
      std::ranges::all_of(job.needs, is_met) ? begin(job.order)
                                             : journal.push_back({task, Returned()});
    }
  }

  Instant now_ = Instant(std::chrono::years(50));
  std::multimap<Instant, std::function<void()>> agenda_;
};

}  // namespace muster::fake

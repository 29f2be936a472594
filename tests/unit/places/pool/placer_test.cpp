#include "places/pool/placer.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/strings.h"
#include "os/scratch_folder.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

class Placing : public testing::Test, private WorkerLink::Listener {
 protected:
  Placing() { campaign_.steps.push_back({"main"}); }

  // Workers are numbered from 1, and so are their hosts.
  TaskId submit_worker(std::optional<Duration> asked = {}) {
    const auto id = static_cast<TaskId>(workers_.size() + 1);
    workers_
        .try_emplace(id, WorkerPlan{.id = id, .batch = "b", .time = asked}, folder_.path(),
                     static_cast<WorkerLink::Listener&>(*this))
        .first->second.mailbox()
        .create({});
    return id;
  }

  void add_worker(int cpus, std::optional<mail::Lease> lease = {},
                  std::optional<Duration> asked = {}) {
    const TaskId id = submit_worker(asked);
    if (lease) report(id, *lease);
    report(id, mail::Offer{fmt::format("n{}", id), cpus, 1_GiB});
  }

  void report(TaskId worker, const WorkerReport& report) {
    Mailbox mailbox(folder_.path(), "b", worker);
    mailbox.post(report);
    mailbox.send();
    workers_.at(worker).read_reports();
  }

  // Tasks are numbered from 1, and each has its number for a ticket.
  KindIndex add_tasks(int count, int cpus, std::optional<Duration> time = {},
                      bool is_retry = false) {
    const KindIndex kind = campaign_.intern({.request = {.cpus = cpus}, .time_limit = time});
    for (; count > 0; --count, ++last_task_) {
      const Order order{
          .task = last_task_ + 1, .start = {.allocation = {{.cpus = cpus}}}, .time_limit = time};
      backlog_.add({.kind = kind, .is_retry = is_retry},
                   {order.task, {order.task, {.orders = {order}}}});
    }
    return kind;
  }

  void end(TaskId task, TaskId worker) {
    report(worker, mail::News{task, AttemptStarted{.serial = 1}});
    report(worker, mail::News{task, AttemptEnded{1, {.exit_code = 0}}});
  }

  // "1>2 3>1": each task that is placed, and its worker.
  std::string place(std::optional<Duration> time_of_new = {}) {
    placer.begin({.mail_time = 1s});
    std::vector<std::string> words;
    for (const auto& [task, ticket, worker] :
         placer.place([&](const Line&) { return time_of_new; }, [](TaskId) { return false; }))
      words.push_back(fmt::format("{}>{}", task, worker));
    return join(words, " ");
  }

 private:
  void opened(WorkerLink& worker) override { hosts.add(worker.host(), {}); }
  void measured(const GpuReport&) override {}
  void started(const WorkerLink&, TaskId, AttemptStarted) override {}
  void released(const WorkerLink&, const HeldTask&, Event::What) override {}

  os::ScratchFolder folder_{"/tmp/muster-test-"};
  Campaign campaign_;
  Placer::Workers workers_;
  Backlog backlog_{campaign_};
  TaskId last_task_ = 0;

 protected:
  HostRecords hosts;
  Placer placer{campaign_, workers_, hosts, backlog_};
};

TEST_F(Placing, TasksAreSpreadAndWaitOnceAllAreFull) {
  add_worker(2);
  add_worker(1);
  add_tasks(4, 1);
  EXPECT_EQ(place(), "1>1 2>2 3>1");
  end(2, 2);
  EXPECT_EQ(place(), "4>2");
}

TEST_F(Placing, RoomIsFreeBeforeTheWorkerHasJudgedHowATaskEnded) {
  add_worker(1);
  add_tasks(2, 1);
  EXPECT_EQ(place(), "1>1");
  report(1, mail::Vacancy{1});
  EXPECT_EQ(place(), "2>1");
}

TEST_F(Placing, SmallTasksDoNotKeepOutALargeOneThatCameFirst) {
  add_worker(2);
  add_worker(2);
  add_tasks(4, 1);
  place();
  add_tasks(1, 2);
  add_tasks(9, 1);
  end(1, 1);
  EXPECT_EQ(place(), "");
  end(2, 2);
  EXPECT_EQ(place(), "6>2");
  end(3, 1);
  EXPECT_EQ(place(), "5>1");
}

TEST_F(Placing, OnlyQuickTasksWaitAtAWorker) {
  add_worker(1);
  const KindIndex kind = add_tasks(9, 1);
  placer.note_success(kind, 10ms);
  placer.note_success(kind, 10ms);
  EXPECT_EQ(place(), "1>1 2>1 3>1");
  placer.note_success(kind, 2s);
  end(1, 1);
  EXPECT_EQ(place(), "");
}

TEST_F(Placing, AWorkerThatHasGivenATaskBackIsPassedOver) {
  add_worker(1);
  add_worker(1);
  add_tasks(1, 1);
  EXPECT_EQ(place(), "1>1");
  report(1, mail::News{1, Returned()});
  add_tasks(1, 1);
  EXPECT_EQ(place(), "2>2");
}

TEST_F(Placing, ATaskNeedsAWorkerWithItsTimeUnlessNoneCouldHaveMore) {
  add_worker(1, mail::Lease{os::wall_clock() + 1h, 1h}, 1h);
  add_tasks(1, 1, 2h);
  EXPECT_EQ(place(8h), "");
  EXPECT_EQ(place(1h), "1>1");
}

TEST_F(Placing, ARetryAvoidsAHostOnWhichTasksFail) {
  add_worker(2);
  add_worker(1);
  hosts.rate("n1", CardHealth::kFailing);
  add_tasks(2, 1, {}, true);
  EXPECT_EQ(place(), "1>2");
  hosts.rate("n1", CardHealth::kSetAside);
  add_tasks(1, 1);
  EXPECT_EQ(place(), "");
}

TEST_F(Placing, ANewHostOnWhichTasksFailWaitsForTheNextWorker) {
  add_worker(1);
  const TaskId next = submit_worker();
  add_tasks(3, 1);
  EXPECT_EQ(place(), "1>1");
  end(1, 1);
  hosts.rate("n1", CardHealth::kFailing);
  EXPECT_EQ(place(), "");
  submit_worker();
  report(next, mail::Offer{"n2", 1, 1_GiB});
  EXPECT_EQ(place(), "2>1 3>2");
}

TEST_F(Placing, AHostOnWhichTasksFailDoesNotWaitLongForOthers) {
  add_worker(1);
  submit_worker();
  add_tasks(1, 1);
  hosts.rate("n1", CardHealth::kFailing);
  hosts["n1"].first_worker_at = os::now() - 1min;
  EXPECT_EQ(place(), "1>1");
}

}  // namespace
}  // namespace muster

#include "store/store.h"

#include <unistd.h>

#include <cstdlib>

#include <gmock/gmock.h>

#include "base/errors.h"
#include "scratch_folder.h"
#include "store/requests.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::Optional;

// The parameter is the kind of file system.
class StoredRun : public testing::TestWithParam<const char*> {
 protected:
  StoredRun() {
    ::setenv("MUSTER_FILESYSTEM", GetParam(), 1);
    folder.create();
    lock = std::make_unique<RunLock>(RunLock::take(folder));
    reopen();

    Campaign campaign;
    campaign.steps.push_back({.name = "train"});
    Task task{.kind = campaign.intern({}), .id = 1, .folder = "train/1"};
    task.params.add({.name = "word", .text = "a\n'b' \xff"});
    store->save_task(campaign, task, "");
    store->publish();
  }
  ~StoredRun() override { ::unsetenv("MUSTER_FILESYSTEM"); }

  void reopen() {
    store.reset();
    store = std::make_unique<Store>(folder, *lock);
  }

  void record(const Event& event) {
    ASSERT_TRUE(apply(progress, event, 0));
    store->save_event(event, progress, reason_after(progress, event), std::nullopt);
  }
  void start() { record({1, AttemptStarted{.serial = 1, .supervisor = "token"}}); }

  static TaskRecord task_in(StoreReader& reader) { return reader.task(1).value_or(TaskRecord()); }
  TaskRecord task_for_readers() const {
    StoreReader reader = StoreReader::open(folder);
    return task_in(reader);
  }

  ScratchFolder scratch;
  RunFolder folder{scratch.path() + "/100% a?run#"};
  std::unique_ptr<RunLock> lock;
  std::unique_ptr<Store> store;
  Progress progress;
};

TEST_P(StoredRun, GivesBackATaskAndItsLatestAttempt) {
  start();
  record({1, AttemptEnded{1, {.exit_code = 7, .peak_memory = Bytes{5}, .reason = "exit code 7"}}});
  store->publish();

  const TaskRecord task = task_for_readers();
  EXPECT_EQ(task.params.find("word").value_or(Param()).text, "a\n'b' \xff");
  EXPECT_EQ(task.progress.state, State::kFailed);
  EXPECT_EQ(task.reason, "exit code 7");
  EXPECT_EQ(task.start.value_or(AttemptStarted()).supervisor, "token");
  const Outcome outcome = task.outcome.value_or(Outcome());
  EXPECT_EQ(outcome.exit_code, 7);
  EXPECT_EQ(outcome.peak_memory, Bytes{5});
  EXPECT_EQ(outcome.cpu_time, std::nullopt);
}

TEST_P(StoredRun, EventsAndJournalOffsetsAreKeptOrLostTogether) {
  start();
  store->save_journal_offsets({{"token", 100}});
  store->commit();
  record({1, AttemptEnded{1, {.exit_code = 0}}});
  store->save_journal_offsets({{"token", 200}});

  reopen();
  EXPECT_THAT(store->active_tasks(), ElementsAre(1));
  EXPECT_EQ(store->journal_offsets(), (JournalOffsets{{"token", 100}}));
}

TEST_P(StoredRun, ReaderKeepsSeeingTheMomentAtWhichItOpened) {
  start();
  StoreReader early = StoreReader::open(folder);
  store->publish();
  EXPECT_EQ(task_in(early).progress.state, State::kPending);
  EXPECT_EQ(task_for_readers().progress.state, State::kRunning);
}

TEST_P(StoredRun, HasOneHolderAtATime) {
  EXPECT_FALSE(RunLock::try_take(folder));
  EXPECT_EQ(RunLock::holder(folder).value_or(Holder()).process.pid, ::getpid());
  store.reset();
  lock.reset();
  EXPECT_FALSE(RunLock::holder(folder));
  EXPECT_TRUE(RunLock::try_take(folder));
}

INSTANTIATE_TEST_SUITE_P(On, StoredRun, testing::Values("local", "network"),
                         [](const auto& test) { return test.param; });

TEST(RunFolder, ThatIsStillBeingCreatedReadsAsEmpty) {
  const ScratchFolder scratch;
  const RunFolder folder(scratch.path());
  folder.create();
  EXPECT_FALSE(StoreReader::open(folder).task(1));
  os::write_file(folder.database(), "");
  EXPECT_FALSE(StoreReader::open(folder).task(1));
}

TEST(RunFolder, OfALaterFormatIsRefused) {
  const ScratchFolder scratch;
  const RunFolder folder(scratch.path());
  folder.create();
  os::write_file(folder.path() + "/.muster/format", std::to_string(RunFolder::kFormat + 1));
  EXPECT_THROW(folder.create(), FatalError);
  EXPECT_THROW(StoreReader::open(folder), FatalError);
}

TEST(RunFolder, WhoseHistoryWouldWriteAFileIsRefused) {
  for (const char* sql : {"VACUUM INTO ?", "ATTACH ? AS other"}) {
    const ScratchFolder scratch;
    const RunFolder folder(scratch.path());
    folder.create();
    const std::string elsewhere = scratch.path() + "/elsewhere";
    HistoryWriter history(folder, {});
    history.add(sql, std::array{sqlite::tag(elsewhere)});
    history.end_transaction();

    EXPECT_THROW(StoreReader::open(folder), FatalError) << sql;
    EXPECT_FALSE(os::exists(elsewhere)) << sql;
  }
}

TEST(CancelRequest, IsTakenOnce) {
  const ScratchFolder scratch;
  const RunFolder folder(scratch.path());
  folder.create();
  post_request(folder, {.tasks = {{3, 5}}, .abandon = true});
  const auto requests = take_requests(folder);
  ASSERT_EQ(requests.size(), 1);
  EXPECT_THAT(requests[0].tasks, Optional(ElementsAre(3, 5)));
  EXPECT_TRUE(requests[0].abandon);
  EXPECT_TRUE(take_requests(folder).empty());
}

}  // namespace
}  // namespace muster

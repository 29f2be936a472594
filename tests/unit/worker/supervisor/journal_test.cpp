#include "worker/supervisor/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <gmock/gmock.h>

#include "base/errors.h"
#include "os/filesystem.h"
#include "scratch_folder.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> described(const std::vector<Event>& events) {
  std::vector<std::string> texts;
  for (const Event& event : events) {
    const auto* start = std::get_if<AttemptStarted>(&event.what);
    const uint32_t serial =
        start != nullptr ? start->serial : std::get<AttemptEnded>(event.what).serial;
    texts.push_back((start != nullptr ? "start " : "end ") + std::to_string(event.task) + "." +
                    std::to_string(serial));
  }
  return texts;
}

std::vector<std::string> news_of(JournalReader& reader) {
  std::vector<Event> events;
  reader.read_new(events);
  return described(events);
}

class Journal : public testing::Test {
 protected:
  Journal() {
    os::Fd file = os::open_file(path, O_RDWR | O_CREAT);
    os::try_lock(file.get());
    write_journal_header(file.get(), os::find_process(::getpid()).value_or(os::Process()));
    writer = std::make_unique<JournalWriter>(std::move(file));
  }

  void start(TaskId task) { ASSERT_TRUE(writer->record_start(task, {.serial = 1})); }
  void end(TaskId task) { ASSERT_TRUE(writer->record_end(task, {.serial = 1})); }

  JournalReader open() const { return {folder.path(), "token"}; }
  std::string content() const { return os::read_file(path).value_or(""); }

  std::vector<std::string> read_from(std::string_view bytes) const {
    os::write_file(path, bytes);
    JournalReader reader = open();
    return news_of(reader);
  }

  ScratchFolder folder;
  std::string path = folder.path() + "/token";
  std::unique_ptr<JournalWriter> writer;
};

TEST_F(Journal, GivesBackWhatWasRecorded) {
  const Allocation allocation{.request = {.cpus = 4, .memory = {1 << 30}, .ports = 2},
                              .first_port = 20000};
  const Outcome outcome{.ending = Ending::kTimedOut, .exit_code = 143, .reason = "a\nb 100%"};
  writer->record_start(7, {.serial = 3, .fingerprint = UINT64_MAX, .allocation = allocation});
  writer->record_end(7, {3, outcome});

  std::vector<Event> events;
  open().read_new(events);
  ASSERT_THAT(described(events), ElementsAre("start 7.3", "end 7.3"));
  const auto& started = std::get<AttemptStarted>(events[0].what);
  EXPECT_EQ(started.supervisor, "token");
  EXPECT_EQ(started.fingerprint, UINT64_MAX);
  EXPECT_EQ(started.allocation.request.cpus, 4);
  EXPECT_EQ(started.allocation.request.memory, allocation.request.memory);
  EXPECT_EQ(started.allocation.first_port, 20000);
  const Outcome& ended = std::get<AttemptEnded>(events[1].what).outcome;
  EXPECT_EQ(ended.ending, Ending::kTimedOut);
  EXPECT_EQ(ended.exit_code, 143);
  EXPECT_EQ(ended.reason, outcome.reason);
}

TEST_F(Journal, LineThatIsTornAtAnyByteIsNotBelieved) {
  start(1);
  const size_t begin = content().find('\0');
  end(1);
  const std::string whole = content();
  for (size_t cut = begin; cut < whole.find('\0'); ++cut) {
    EXPECT_THAT(read_from(whole.substr(0, cut)), ElementsAre("start 1.1")) << cut;
    EXPECT_THAT(read_from(whole.substr(0, cut) + std::string(100, '\0')), ElementsAre("start 1.1"));
  }
  EXPECT_THAT(read_from(whole), ElementsAre("start 1.1", "end 1.1"));
}

TEST_F(Journal, NothingIsBelievedFromADamagedLineOn) {
  start(1);
  const size_t begin = content().find('\0');
  end(1);
  const size_t checksum_end = content().find('\0') - 1;
  start(2);
  const std::string whole = content();
  for (size_t at = begin; at <= checksum_end; ++at) {
    std::string damaged = whole;
    damaged[at] = '\0';
    EXPECT_THAT(read_from(damaged), ElementsAre("start 1.1")) << at;
  }
}

TEST_F(Journal, LineThatWasHalfWrittenIsReadOnceItIsWhole) {
  start(1);
  end(1);
  const std::string whole = content();
  os::write_file(path, whole.substr(0, whole.find('\0') - 5));
  JournalReader reader = open();
  EXPECT_THAT(news_of(reader), ElementsAre("start 1.1"));
  EXPECT_TRUE(reader.is_within_attempt());

  os::write_file(path, whole);
  EXPECT_THAT(news_of(reader), ElementsAre("end 1.1"));
  EXPECT_FALSE(reader.is_within_attempt());
  EXPECT_THAT(news_of(reader), IsEmpty());
}

TEST_F(Journal, NoEndNeedsMoreRoomThanItsStartReserved) {
  const Outcome longest{.ending = Ending::kNotStarted,
                        .at = Timestamp::max(),
                        .exit_code = 255,
                        .signal = 64,
                        .cpu_time = Duration::max(),
                        .peak_memory = Bytes{INT64_MAX},
                        .reason = std::string(10'000, '\n')};
  for (TaskId task = 1; task <= 50; ++task) {
    start(task);
    const size_t reserved = content().size();
    ASSERT_TRUE(writer->record_end(task, {UINT32_MAX, longest}));
    ASSERT_EQ(content().size(), reserved);
  }
  JournalReader reader = open();
  EXPECT_EQ(news_of(reader).size(), 100);
}

TEST_F(Journal, ReadingResumesAtAStoredOffset) {
  start(1);
  JournalReader first = open();
  news_of(first);
  JournalReader second = open();
  second.skip_as_in({{"token", first.offset()}, {"other", 1}});
  EXPECT_TRUE(second.is_within_attempt());
  end(1);
  EXPECT_THAT(news_of(second), ElementsAre("end 1.1"));
}

TEST_F(Journal, SupervisorLivesAsLongAsItHoldsTheLock) {
  const JournalReader reader = open();
  EXPECT_EQ(reader.liveness(false), Liveness::kAlive);
  writer.reset();
  EXPECT_EQ(reader.liveness(false), Liveness::kDead);
}

TEST_F(Journal, CopyHasNoLiveSupervisor) {
  os::write_file(folder.path() + "/copy", content());
  const JournalReader copy(folder.path(), "copy");
  EXPECT_TRUE(copy.is_copy_of_live_one());
  EXPECT_EQ(copy.liveness(true), Liveness::kDead);
  EXPECT_EQ(open().liveness(true), Liveness::kAlive);
}

TEST_F(Journal, MissingOneIsThatOfADeadSupervisor) {
  JournalReader reader(folder.path(), "missing");
  EXPECT_EQ(reader.liveness(true), Liveness::kDead);
  EXPECT_THAT(news_of(reader), IsEmpty());
}

TEST_F(Journal, OneThatCannotBeReadIsNotTakenForAnEmptyOne) {
  os::make_folders(folder.path() + "/unreadable");
  EXPECT_THROW(JournalReader(folder.path(), "unreadable"), FatalError);
}

TEST(SortByAttempt, RestoresTheOrderOfAttemptsUnderDifferentSupervisors) {
  std::vector<Event> events = {{1, AttemptStarted{.serial = 2}},
                               {1, AttemptEnded{.serial = 2}},
                               {1, AttemptStarted{.serial = 1}},
                               {1, AttemptEnded{.serial = 1}}};
  sort_by_attempt(events);
  EXPECT_THAT(described(events), ElementsAre("start 1.1", "end 1.1", "start 1.2", "end 1.2"));
}

}  // namespace
}  // namespace muster

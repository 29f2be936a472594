#include "places/cluster/protocol/job_journal.h"

#include <gtest/gtest.h>

#include "os/file.h"
#include "places/cluster/protocol/submission.h"
#include "scratch_folder.h"

namespace muster {
namespace {

using namespace job_record;

class JobJournal : public testing::Test {
 protected:
  std::vector<JobRecord> read() {
    return read_journal(path, offset).value_or(std::vector<JobRecord>());
  }

  ScratchFolder folder;
  std::string path = folder.path() + "/0.journal";
  int64_t offset = 0;
};

TEST_F(JobJournal, OnlyTheFirstJobGetsTheTasksEvenWhenItIsStartedAgain) {
  EXPECT_TRUE(claim_journal(path, {.job = "7_0"}));
  EXPECT_FALSE(claim_journal(path, {.job = "8_0"}));
  EXPECT_FALSE(claim_journal(path, {}));
  EXPECT_TRUE(claim_journal(path, {.job = "7_0"}));
}

TEST_F(JobJournal, AJobThatIsBarredGetsNothing) {
  EXPECT_TRUE(claim_journal(path, {}));
  EXPECT_FALSE(claim_journal(path, {.job = "7"}));
}

TEST_F(JobJournal, EachRecordIsReadOnce) {
  EXPECT_FALSE(read_journal(path, offset));
  claim_journal(path, {.job = "7", .host = "n1"});
  EXPECT_EQ(std::get<Claim>(read().at(0).what).host, "n1");

  append_to_journal(path,
                    {{3, End{{2, {.exit_code = 1}, true}, State::kPending}},
                     {4, Returned{State::kSkipped, "two\nlines"}}},
                    false);
  const std::vector<JobRecord> records = read();
  ASSERT_EQ(records.size(), 2);
  EXPECT_EQ(records[0].task, 3);
  EXPECT_TRUE(std::get<End>(records[0].what).attempt.stays);
  EXPECT_EQ(std::get<Returned>(records[1].what).reason, "two\nlines");
  EXPECT_TRUE(read().empty());
}

TEST_F(JobJournal, ATornLineHidesNothingThatFollowsIt) {
  claim_journal(path, {.job = "7"});
  append_to_file(path, "end task=3 ser");
  EXPECT_EQ(read().size(), 1);
  append_to_journal(path, {{4, Returned()}}, false);
  EXPECT_EQ(read().at(0).task, 4);
}

TEST_F(JobJournal, AWriteThatHasNotArrivedIsWaitedFor) {
  claim_journal(path, {.job = "7"});
  read();
  append_to_journal(path, {{3, Returned()}, {4, Returned()}}, false);
  const std::string whole = os::read_file(path).value_or("");
  os::write_file(path, std::string(whole).replace(offset + 1, 5, 5, '\0'));
  EXPECT_TRUE(read().empty());
  os::write_file(path, whole);
  EXPECT_EQ(read().size(), 2);
}

}  // namespace
}  // namespace muster

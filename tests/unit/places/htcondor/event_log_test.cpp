#include "places/htcondor/event_log.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace muster::htcondor {
namespace {

using testing::HasSubstr;
using Phase = JobStatus::Phase;

constexpr const char* kSubmitted =
    "000 (012.003.000) 2026-01-01 10:00:00 Job submitted from host: <h>\n...\n";
constexpr const char* kExecuting =
    "001 (012.003.000) 01/01 10:00:01 Job executing on host: <h>\n\tSlotName: slot1_1@node7\n...\n";
constexpr const char* kTerminated =
    "005 (012.003.000) 2026-01-01 10:00:02 Job terminated.\n\t(1) Normal termination (return value "
    "3)\n...\n";

JobStatus status_after(const std::string& log) {
  std::string_view text = log;
  JobStatuses statuses;
  take_events(text, statuses);
  return statuses.at(3);
}

TEST(EventLog, TheLatestEventCountsWhateverTheFormOfItsDate) {
  const JobStatus status = status_after(std::string(kSubmitted) + kExecuting);
  EXPECT_EQ(status.phase, Phase::kRunning);
  EXPECT_EQ(status.id, "12.3");
  EXPECT_EQ(status.host, "node7");
}

TEST(EventLog, AnEventThatIsStillBeingWrittenIsLeft) {
  const std::string log =
      std::string(kExecuting) + "005 (012.003.000) 2026-01-01 10:00:02 Job terminated.\n";
  std::string_view text = log;
  JobStatuses statuses;
  take_events(text, statuses);
  EXPECT_EQ(statuses.at(3).phase, Phase::kRunning);
  EXPECT_TRUE(text.starts_with("005 "));
}

TEST(EventLog, AnEvictionIsNoEndAndUnknownEventsAreSkipped) {
  const std::string log = std::string(kExecuting) +
                          "004 (012.003.000) 2026-01-01 10:00:02 Job was evicted.\n\t(1) Normal "
                          "termination (return value 0)\n...\n"
                          "036 (012.-01.000) 2026-01-01 10:00:03 Cluster removed\n...\n"
                          "099 (012.003.000) 2026-01-01 10:00:03 Something new\n...\n";
  EXPECT_EQ(status_after(log).phase, Phase::kWaiting);
  EXPECT_THAT(status_after(log + kTerminated).words, HasSubstr("exit code 3"));
}

TEST(EventLog, AHoldWaitsForTheUserUnlessReleasingWouldOnlyRepeatIt) {
  const auto held = [](const std::string& reason, const std::string& code) {
    return status_after("012 (012.003.000) 2026-01-01 10:00:02 Job was held.\n\t" + reason +
                        "\n\tCode " + code + " Subcode 0\n...\n");
  };
  EXPECT_EQ(held("via condor_hold", "1").words, "is held: via condor_hold");
  EXPECT_EQ(held("Job has gone over its memory limit", "34").ending, Ending::kOutOfMemory);
  EXPECT_EQ(held("The job exceeded allowed execute duration", "47").ending, Ending::kTimedOut);
}

}  // namespace
}  // namespace muster::htcondor

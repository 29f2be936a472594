#include "formats/jube/run/slurm_jobs.h"

#include <gmock/gmock.h>

namespace muster::jube {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(SlurmJobs, AreLearntFromWhatSbatchPrints) {
  EXPECT_THAT(
      jobs_announced("./chain.sh",
                     "Welcome\nSubmitted batch job 7\nSubmitted batch job 8 on cluster b\n"),
      ElementsAre("7", "8;b"));
  EXPECT_THAT(jobs_announced("/usr/bin/sbatch --parsable job", "Quota: 5\n12;b\n"),
              ElementsAre("12;b"));
}

TEST(SlurmJobs, OtherNumbersAndOtherHostsAreNotTakenForThem) {
  EXPECT_THAT(jobs_announced("echo 12; sbatch job >log", "12\n"), IsEmpty());
  EXPECT_THAT(jobs_announced("ssh far sbatch job", "Submitted batch job 7\n"), IsEmpty());
  EXPECT_FALSE(calls_sbatch("cat job.sbatch sbatch.log"));
}

}  // namespace
}  // namespace muster::jube

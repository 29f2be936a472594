#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "os/scratch_folder.h"
#include "places/described/described.h"
#include "places/described/descriptions.h"
#include "places/described/settings.h"

namespace muster::described {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

class Submitting : public testing::Test {
 protected:
  Submitting() {
    submission.run_dir = "/run";
    submission.name = "b-1";
    submission.title = "c.b-1";
    JobTask task;
    task.orders.resize(1);
    submission.jobs.assign(3, {task});
  }

  static std::unique_ptr<Cluster> cluster(Description description) {
    return make_cluster(std::make_shared<const Description>(std::move(description)));
  }
  std::string command(Description description) {
    const auto described = cluster(std::move(description));
    described->complete(submission);
    const std::string text = described->describe(submission);
    return text.substr(0, text.find('\n'));
  }
  void ask_for_much() {
    submission.request = {.cpus = 4, .memory = 8_GiB, .gpu = {.count = 2}};
    submission.time_limit = 90s;
    submission.after = {"7", "8"};
    submission.at_once = 2;
  }

  Submission submission;
};

TEST_F(Submitting, PbsIsAskedInItsOwnWords) {
  ask_for_much();
  EXPECT_EQ(
      command(from_manual("pbs")),
      "qsub -S /bin/bash -N c.b-1 -j oe -o /dev/null -l 'select=1:ncpus=4:mem=8192mb:ngpus=2' "
      "-r y -J 1-3 -W 'depend=afterany:7:8' -l 'walltime=120' /run/.muster/jobs/b-1/job.sh");
}

TEST_F(Submitting, LsfIsAskedInItsOwnWords) {
  ask_for_much();
  EXPECT_EQ(command(from_manual("lsf")),
            "bsub -rn -o /dev/null -n 4 -R 'span[hosts=1]' -J 'c.b-1[1-3]%2' "
            "-w 'ended(7) && ended(8)' -R 'rusage[mem=8192MB]' -gpu 'num=2' -W 2 "
            "< /run/.muster/jobs/b-1/job.sh");
}

TEST_F(Submitting, OptionsKeepTheirLetterCaseAndTheirBlanks) {
  for (const auto& [key, value] :
       Variables{{"P", "a b"}, {"-p", "-5"}, {"pe", "mpi 4"}, {"h", "true"}, {"q", "false"}})
    set_setting(submission.settings, setting_key(gridengine(), key), value);
  cluster(gridengine())->avoid_hosts({"n1", "n2"}, submission.settings);
  EXPECT_THAT(command(gridengine()),
              HasSubstr("-l 'hostname=!(n1|n2)' -P 'a b' -p -5 -pe mpi 4 -h /run"));
  EXPECT_THROW(setting_key(gridengine(), "sync"), Error);
}

TEST_F(Submitting, WhatCannotBeAskedForIsRefusedUnlessTheNodeIsWhole) {
  submission.request.gpu.count = 1;
  EXPECT_THROW(command(gridengine("ask: {gpus: false}")), Error);
  EXPECT_THAT(command(gridengine("ask: {gpus: false}, whole_nodes: true")), Not(HasSubstr("gpu")));
  EXPECT_TRUE(submission.picks_cards);
}

TEST_F(Submitting, NoMoreThanTheLongestTimeIsAskedFor) {
  submission.time_limit = 80s;
  EXPECT_THAT(command(gridengine("longest_time: 90s")), HasSubstr("'h_rt=90'"));
  EXPECT_THROW(command(gridengine("longest_time: 1m")), Error);
}

TEST_F(Submitting, AnArrayThatCannotBeThrottledGoesInPortions) {
  submission.at_once = 2;
  EXPECT_EQ(cluster(from_manual("pbs"))->submit({submission, 0, 3}, {}).verdict,
            Receipt::Verdict::kTooMany);
}

TEST(PostMortem, AJobThatLastShowedLifeAtItsLimitHasTimedOut) {
  const os::ScratchFolder scratch(testing::TempDir() + "described-");
  const SubmissionFolder folder(scratch.path());
  os::write_file(folder.file("time-7.3"), "time job=2 span=60000000");
  os::write_file(folder.journal(2), "");
  const auto grid = make_cluster(std::make_shared<const Description>(gridengine()));
  EXPECT_FALSE(grid->post_mortem(folder, "7.3"));
  os::set_modified(folder.journal(2), os::modified_ns(folder.journal(2)) + 60'000'000'000);
  EXPECT_EQ(grid->post_mortem(folder, "7.3").value().ending, Ending::kTimedOut);
  EXPECT_FALSE(grid->post_mortem(folder, "8"));
}

}  // namespace
}  // namespace muster::described

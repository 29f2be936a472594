// Logs that are of cards, and not of one program.
#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "advice/log_advice.h"
#include "advice/made_up_run.h"
#include "base/strings.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

struct Stint {
  double from, to, util, mib;
};

class MachineLog : public testing::Test {
 protected:
  MachineLog() { run_.trace.gpus.clear(); }

  GpuTrace& add_card(const std::vector<Stint>& stints, double empty_mib = 0) {
    const auto shape = [&](double Stint::*figure, double otherwise) {
      return [=](double time) {
        for (const Stint& stint : stints) {
          if (time > stint.from && time <= stint.to) return stint.*figure;
        }
        return otherwise;
      };
    };
    run_.add_gpu(shape(&Stint::util, 0), shape(&Stint::mib, empty_mib));
    return run_.trace.gpus.back();
  }

  LogAdvice advice() const { return advise_on_log({.gpus = run_.trace.gpus}, {}); }

  // "0+1@100 straggler_gpu" for each job, by its cards and its start.
  std::vector<std::string> jobs() const {
    std::vector<std::string> all;
    for (const LoggedJob& job : advice().jobs) {
      std::string cards;
      for (const int gpu : job.gpus) cards += (cards.empty() ? "" : "+") + std::to_string(gpu);
      const std::string start = std::to_string(std::lround(job.period.value().from));
      all.emplace_back(
          trim(fmt::format("{}@{} {}", cards, start, MadeUpRun::verdict_of(job.advice))));
    }
    return all;
  }

  MadeUpRun run_{200, 5};
};

TEST_F(MachineLog, EachJobIsJudgedAndTheTimeBetweenIsReportedAsEmpty) {
  add_card({{200, 400, 95, 12000}, {700, 1000, 30, 3000}});
  EXPECT_THAT(jobs(), ElementsAre("0@200", "0@700 gpu_and_memory_free"));
  EXPECT_THAT(advice().empty_times(),
              ElementsAre("GPU 0 had nothing on it for 8m20s, 50% of the log"));
  EXPECT_EQ(advice().remarks().at(0).subject, "job 2 (GPU 0)");
}

TEST_F(MachineLog, ADesktopsMemoryIsNoJob) {
  add_card({{200, 400, 95, 12000}, {700, 900, 95, 9000}, {920, 990, 18, 950}}, 900);
  EXPECT_THAT(jobs(), ElementsAre("0@200", "0@700"));
}

TEST_F(MachineLog, ASmallJobThatOutlastsTheLogIsNoDesktop) {
  add_card({{0, 1000, 6, 900}});
  EXPECT_THAT(jobs(), ElementsAre("0@0 gpu_and_memory_free"));
}

TEST_F(MachineLog, PercentagesOrProcessesShowAnEmptyCardToo) {
  GpuTrace& gpu = add_card({{200, 400, 95, 50}, {700, 900, 95, 50}}, 1);
  std::swap(gpu.memory_mib, gpu.memory_percent);
  EXPECT_THAT(jobs(), ElementsAre("0@200", "0@700"));
  gpu.memory_percent.clear();
  gpu.programs = gpu.util;
  EXPECT_THAT(jobs(), ElementsAre("0@200", "0@700"));
  EXPECT_THAT(advice().empty_times(), ElementsAre(HasSubstr("had nothing on it")));
}

TEST_F(MachineLog, WithLoadsAloneBothReadingsOfAGapAreGiven) {
  add_card({{200, 400, 95, 0}, {700, 1000, 95, 0}}).memory_mib.clear();
  EXPECT_THAT(jobs(), ElementsAre("0@200", "0@700"));
  EXPECT_THAT(advice().empty_times(), ElementsAre(HasSubstr("it was empty, or a job waited")));
}

TEST_F(MachineLog, CardsThatComeAndGoTogetherAreOneJob) {
  add_card({{100, 600, 95, 12000}});
  add_card({{105, 600, 30, 5000}});
  add_card({{300, 900, 40, 5000}});
  EXPECT_THAT(jobs(), ElementsAre("0+1@100 straggler_gpu", "2@300 gpu_and_memory_free"));
}

TEST_F(MachineLog, CardsThatOutlastTheLogAreOneJobOnlyIfTheyAreAlike) {
  add_card({{0, 1000, 95, 12000}});
  add_card({{0, 1000, 30, 5000}});
  add_card({{0, 1000, 92, 12100}});
  EXPECT_THAT(jobs(), ElementsAre("0+2@0", "1@0 gpu_and_memory_free"));
}

TEST_F(MachineLog, AServerIsNotToldOfItsLoader) {
  add_card({{100, 150, 90, 22000}, {500, 550, 90, 22000}, {900, 950, 90, 22000}}, 22000);
  const Finding finding = advice().remarks().at(0).finding;
  EXPECT_EQ(finding.id, "long_pauses");
  EXPECT_THAT(finding.advice, AllOf(HasSubstr("server"), Not(HasSubstr("loader"))));
}

TEST_F(MachineLog, AnUnderusedCardGetsAWordBesideAnIdleOneAndWithoutMemory) {
  add_card({{0, 1000, 15, 0}}).memory_mib.clear();
  add_card({}).memory_mib.clear();
  EXPECT_THAT(jobs(), ElementsAre("0@0 gpu_underused"));
  EXPECT_EQ(advice().of_cards.at(0).id, "idle_gpu");
}

TEST_F(MachineLog, AndSoDoesOneWithOnlyShortJobs) {
  std::vector<Stint> stints;
  stints.reserve(20);
  for (int i = 0; i < 20; ++i) stints.push_back({50.0 * i, 50.0 * i + 30, 20, 3000});
  add_card(stints);
  EXPECT_EQ(advice().remarks().at(0).finding.evidence,
            "used 20% of GPU 0 in 20 runs too short to judge");
}

TEST_F(MachineLog, LikeFindingsOfManyJobsAreGivenOnce) {
  std::vector<Stint> stints;
  stints.reserve(10);
  for (int i = 0; i < 10; ++i) stints.push_back({100.0 * i, 100.0 * i + 80, 20, 3000});
  add_card(stints);
  ASSERT_EQ(advice().remarks().size(), 1);
  EXPECT_THAT(advice().remarks().front().subject, HasSubstr("one of 10 such on GPU 0"));
}

TEST_F(MachineLog, ABreakInTheLogEndsAJobAndIsNoEmptyTime) {
  GpuTrace& gpu = add_card({{0, 500, 95, 12000}, {500, 1000, 20, 12000}});
  for (size_t i = 100; i < gpu.time.size(); ++i) gpu.time[i] += 9000;
  EXPECT_THAT(jobs(), ElementsAre("0@0", "0@9500 gpu_and_memory_free"));
  EXPECT_THAT(advice().empty, IsEmpty());
}

TEST_F(MachineLog, BetweenSparseSamplesOtherMemoryIsAnotherJob) {
  GpuTrace& gpu = add_card({{0, 500, 95, 20000}, {500, 1000, 95, 4000}});
  EXPECT_EQ(jobs().size(), 1);
  for (double& time : gpu.time) time *= 360;
  EXPECT_EQ(jobs().size(), 2);
}

}  // namespace
}  // namespace muster

// Waiting, hanging, threads and reservations.
#include <gmock/gmock.h>

#include "advice/made_up_run.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

MadeUpRun cpu_run(int seconds = 120) {
  MadeUpRun run(seconds);
  run.keep_to_cpu();
  return run;
}

Shape until(double end, double value) {
  return [=](double time) { return time <= end ? value : 0; };
}

MadeUpRun run_that_stops_at(double end, int seconds = 120) {
  MadeUpRun run = cpu_run(seconds);
  run.host().cpu = run.host().ready_threads = run.sample(until(end, 1));
  run.host().output = run.sample(until(end, 80));
  return run;
}

TEST(Waiting, AProgramThatUsesNextToNothingIsToldSoWithThePrize) {
  MadeUpRun run = cpu_run(3600);
  run.host().cpu = run.host().ready_threads = run.sample(flat(0.1));
  EXPECT_THAT(run.line(), StartsWith("used only 10% of a core: it waits for slow data"));
  EXPECT_EQ(run.advice().findings.at(0).prize_text(),
            "it would end in about 6 min at best, not 60 min");
}

TEST(Waiting, OneThatWantsACpuAndGetsNoneIsNotAtFault) {
  MadeUpRun run = cpu_run();
  run.host().cpu = run.sample(flat(0.1));
  run.as_task().cpus = 1;
  EXPECT_EQ(run.verdict(), "");
  EXPECT_THAT(run.advice().caveats.at(0), StartsWith("waited for a CPU"));
  run.host().ready_threads = run.sample(flat(4));
  run.as_task().cpus = 4;
  EXPECT_EQ(run.verdict(), "");
}

TEST(Waiting, AnIdleGpuIsNotBlamedOnTheCodeIfTheCpuIsIdleToo) {
  MadeUpRun run;
  run.gpu().util = run.sample(flat(0));
  run.host().cpu = run.sample(flat(0.2));
  EXPECT_EQ(run.verdict(), "idle_gpu");
  EXPECT_THAT(run.line(), HasSubstr("its CPUs were idle too"));
}

TEST(Hang, AQuietEndIsOneUnlessTheProgramSucceeded) {
  MadeUpRun run = run_that_stops_at(30);
  EXPECT_THAT(run.line(), StartsWith("did nothing at all for the last 1m30s of its 2m00s"));
  run.circumstances.fate = Fate::kSucceeded;
  EXPECT_EQ(run.verdict(), "waiting");
}

TEST(Hang, AShortRestAfterLongWorkIsNone) {
  EXPECT_EQ(run_that_stops_at(7000, 7200).verdict(), "");
  EXPECT_EQ(run_that_stops_at(6000, 7200).verdict(), "hang");
}

TEST(Hang, NorIsARestLikeEarlierOnes) {
  MadeUpRun run = run_that_stops_at(80);
  for (size_t i = 20; i < 50; ++i) run.host().cpu[i] = run.host().output[i] = 0;
  EXPECT_EQ(run.verdict(), "");
}

TEST(Hang, WorkOnTheGpuAloneIsNone) {
  MadeUpRun run = run_that_stops_at(30);
  run.add_gpu(flat(95), flat(kGib));
  EXPECT_EQ(run.verdict(), "");
}

TEST(Hang, AProgramThatSpinsInSilenceIsFoundOnceItIsCutOffOrAfterTenMinutes) {
  MadeUpRun run = cpu_run();
  run.host().output = run.sample(until(30, 80));
  EXPECT_EQ(run.verdict(), "");
  run.circumstances.fate = Fate::kCutOff;
  EXPECT_THAT(run.line(), StartsWith("kept busy but wrote nothing for the last 1m30s"));
  run.host().output = run.sample(flat(0));
  EXPECT_EQ(run.verdict(), "");

  MadeUpRun ranks(1000);
  ranks.host().output = ranks.sample(until(300, 80));
  EXPECT_THAT(ranks.line(), HasSubstr("spins while it waits for another rank"));
}

TEST(Threads, MoreThanTheCoresAreFoundAndOnesThatGetTheirCoresAreBeyondTheReservation) {
  MadeUpRun run = cpu_run();
  run.as_task().cpus = 1;
  run.host().ready_threads = run.sample(flat(8));
  EXPECT_THAT(run.line(), StartsWith("had 8.0 threads ready to run on 1 core"));
  EXPECT_EQ(run.verdict(), "too_many_threads");
  run.host().cpu = run.sample(flat(7.9));
  EXPECT_EQ(
      run.line(),
      "used 7.9 cores (1 reserved): `cpus: 8` would keep too many such tasks from running at once");
  run.circumstances.cpu_share = 8;
  EXPECT_EQ(run.verdict(), "");
}

TEST(Reservation, MemoryBeyondItIsFoundHoweverShortTheTask) {
  const Circumstances task{.request = Request{.memory = 1_GiB}, .peak_mib = 6 * kGib};
  const Finding finding = advise({}, task).findings.at(0);
  EXPECT_EQ(finding.evidence, "used 6 GiB of memory (1 GiB reserved)");
  EXPECT_THAT(finding.advice, StartsWith("`memory: 8G`"));
  EXPECT_THAT(advise({}, {.request = Request(), .peak_mib = 6 * kGib}).findings, IsEmpty());
}

TEST(Reservation, GpuMemoryBeyondItIsFoundUnlessItMayBeAStrangers) {
  MadeUpRun run;
  run.as_task().gpu = {.count = 1, .memory = 4_GiB};
  EXPECT_THAT(run.line(), StartsWith("used 12 GiB of GPU memory (4 GiB reserved)"));
  run.gpu().includes_others = true;
  EXPECT_EQ(run.verdict(), "");
}

TEST(Reservation, OneBusyThreadOnSeveralCoresGetsBothReadings) {
  MadeUpRun run = cpu_run();
  run.as_task().cpus = 2;
  EXPECT_THAT(run.line(), AllOf(HasSubstr("`cpus: 1`"), HasSubstr("num_workers=0")));
}

TEST(Growth, MemoryThatComesWithLibrariesIsNoLeak) {
  MadeUpRun run = cpu_run(60);
  run.host().memory_mib = run.sample([](double time) { return 400 + 10 * time; });
  EXPECT_EQ(run.verdict(), "memory_growth");
  run.host().libraries_mib = run.sample([](double time) { return 20 * std::floor(time / 8); });
  EXPECT_EQ(run.verdict(), "");
  run.host().libraries_mib = run.sample([](double time) { return time > 55 ? 90 : 50; });
  EXPECT_EQ(run.verdict(), "memory_growth");
}

TEST(Growth, WithoutWordOfLibrariesTheFirstSecondsAreLeftOut) {
  for (const auto& [seconds, verdict] : {std::pair(25, ""), std::pair(60, "memory_growth")}) {
    MadeUpRun run = cpu_run(seconds);
    run.host().libraries_mib.clear();
    run.host().memory_mib = run.sample([](double time) { return 400 + 30 * time; });
    EXPECT_EQ(run.verdict(), verdict);
  }
}

std::string prize_for(int tasks, int cards, const Prize& each) {
  std::vector<TimedPrize> all;
  all.reserve(tasks);
  for (int i = 0; i < tasks; ++i) all.push_back({std::floor(1.0 * i / cards) * each.seconds, each});
  return prize_of_all(all).value().text();
}

TEST(Prize, OfSharingCardsGoesByTheCardsThatWereUsedAndTheCores) {
  Prize each{.seconds = 2000, .possible = 2000, .at_once = 4};
  EXPECT_EQ(prize_for(40, 2, each), "these 40 tasks would end in about 2.8 h at best, not 11 h");
  EXPECT_EQ(prize_for(2, 2, each), "");
  each.most_by_cpus = 4;
  EXPECT_EQ(prize_for(40, 2, each), "these 40 tasks would end in about 5.6 h at best, not 11 h");
}

TEST(Prize, LeavesOutTheTimeBetweenLaunches) {
  const Prize each{.seconds = 600, .possible = 120};
  EXPECT_EQ(prize_of_all({{0, each}, {86400, each}}).value().text(),
            "these 2 tasks would end in about 4 min at best, not 20 min");
}

}  // namespace
}  // namespace muster

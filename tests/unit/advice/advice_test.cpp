#include "advice/advice.h"

#include <cmath>
#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "advice/made_up_run.h"
#include "base/strings.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

MadeUpRun underused_run() {
  MadeUpRun run;
  run.gpu().util = run.sample(flat(22));
  run.gpu().memory_mib = run.sample(flat(3.1 * kGib));
  return run;
}

TEST(Advice, UnderusedTaskIsToldWhichLineToChange) {
  MadeUpRun run = underused_run();
  EXPECT_EQ(
      run.line(),
      "used 22% of its GPU and 3.1 of 24 GiB: it waits for data, or its kernels are small, "
      "which a larger batch mends; if steps on one repeated batch are much faster, it is the data");
  EXPECT_EQ(run.advice().findings.at(0).prize_text(),
            "it would end in about 29 s at best, not 2 min");
  run.as_task();
  EXPECT_EQ(run.line(),
            "used 22% of its GPU and 3.1 of 24 GiB: `gpu_memory: 4G` would run four at once or "
            "more (drop `gpus: 1`)");
}

TEST(Advice, TaskThatSharesACardNeedNotFillIt) {
  MadeUpRun run = underused_run();
  run.as_task().gpu = {.count = 1, .memory = 4_GiB};
  EXPECT_EQ(run.verdict(), "");
  run.as_task().gpu = {.count = 1, .share = {Share::kUnitsPerCard / 4}};
  EXPECT_EQ(run.verdict(), "");
  run.as_task().gpu = {.count = 1, .memory = 16_GiB};
  EXPECT_EQ(run.line(),
            "used at most 3.1 of 16 GiB of GPU memory: `gpu_memory: 4G` would leave room for "
            "other tasks");
}

TEST(Advice, WholeCardsUtilisationCountsOnlyIfNobodyUsedIt) {
  MadeUpRun run = underused_run();
  run.gpu().includes_others = true;
  EXPECT_EQ(run.verdict(), "");
  run.gpu().util = run.sample(flat(0));
  EXPECT_EQ(run.verdict(), "idle_gpu");
}

TEST(Advice, NothingIsSaidFromALaunchersFigures) {
  MadeUpRun run;
  run.as_task().memory = 64_GiB;
  run.host().cpu = run.sample(flat(0));
  EXPECT_EQ(run.line(),
            "used at most 0.0 of 4 cores and 6 of 64 GiB of memory: `cpus: 1` with `memory: 8G` "
            "would leave room for other tasks");
  run.circumstances.context.launcher_share = 0.3;
  EXPECT_EQ(run.verdict(), "");
}

TEST(Advice, ALaunchersIdleOrLateCardsAreNotHeldAgainstIt) {
  MadeUpRun run(200);
  run.gpu().util = run.sample([](double time) { return time > 100 ? 95 : 0; });
  run.add_gpu(flat(0), flat(0));
  EXPECT_EQ(run.verdict(), "idle_gpu slow_start");
  run.circumstances.context.launcher_share = 0.3;
  EXPECT_EQ(run.verdict(), "");
  EXPECT_EQ(run.advice().caveats.size(), 1);
}

TEST(Advice, EvenABriefLauncherMayHaveNeededTheRequest) {
  MadeUpRun run;
  run.as_task().memory = 64_GiB;
  EXPECT_EQ(run.verdict(), "over_requested");
  run.circumstances.context.launcher_share = 0.01;
  EXPECT_EQ(run.verdict(), "");
}

TEST(Advice, AStrangersLeakIsNotTheProgramsOwn) {
  MadeUpRun run;
  run.gpu().memory_mib = run.sample([](double time) { return 1000 + 50 * time; });
  EXPECT_EQ(run.verdict(), "memory_growth");
  run.gpu().includes_others = true;
  EXPECT_EQ(run.verdict(), "");
}

TEST(Advice, UnderuseWithoutMemorySizesIsStillFound) {
  MadeUpRun run = underused_run();
  run.gpu().memory_mib.clear();
  EXPECT_EQ(run.verdict(), "gpu_underused");
  run.gpu().memory_percent = run.sample(flat(13));
  EXPECT_THAT(run.line(), StartsWith("used 22% of its GPU and 13% of the memory"));
}

TEST(Advice, ATaskOnSeveralNodesIsNotToldToShareACard) {
  MadeUpRun run = underused_run();
  run.as_task().nodes = 2;
  EXPECT_THAT(run.line(), HasSubstr("larger batch"));
}

TEST(Advice, UnknownIsNotZero) {
  MadeUpRun run;
  run.as_task().memory = 64_GiB;
  run.host().cpu = run.host().memory_mib = run.sample(flat(NAN));
  run.gpu().util = run.sample([](double time) { return time > 30 && time < 60 ? 95 : NAN; });
  run.add_gpu(flat(NAN), flat(NAN));
  EXPECT_EQ(run.verdict(), "");
  run.gpu().util.clear();
  EXPECT_EQ(run.verdict(), "");
}

TEST(Advice, TooLittleDataIsNotJudged) {
  EXPECT_EQ(MadeUpRun(0).verdict(), "too short");
  EXPECT_EQ(MadeUpRun(9, 60).verdict(), "too short");
  EXPECT_EQ(MadeUpRun(400, 0.02).verdict(), "too short");
  EXPECT_EQ(MadeUpRun(10, 1).verdict(), "");
}

TEST(Advice, LogWithoutTimesIsJudged) {
  MadeUpRun run = underused_run();
  run.host() = {};
  run.gpu().time.clear();
  EXPECT_EQ(run.verdict(), "gpu_and_memory_free");
}

TEST(Advice, SamplesCountForTheTimeTheyCover) {
  std::vector<double> time = MadeUpRun::even_times(20, 60);
  for (int i = 1; i <= 200; ++i) time.push_back(1200 + i);
  MadeUpRun run(time);
  run.gpu().util = run.sample([](double at) { return at <= 1200 ? 95 : 55; });
  EXPECT_EQ(run.verdict(), "");
  run.gpu().util = run.sample([](double at) { return at <= 1200 ? 55 : 95; });
  EXPECT_EQ(run.verdict(), "gpu_and_memory_free");
}

TEST(Advice, BreakInALogCountsAsOneStep) {
  std::vector<double> time = MadeUpRun::even_times(120, 1);
  for (size_t i = 60; i < time.size(); ++i) time[i] += 86400;
  MadeUpRun run(time);
  run.gpu().util[60] = 0;
  EXPECT_EQ(run.verdict(), "");
}

TEST(Advice, BurstDoesNotEndWarmUp) {
  MadeUpRun run(600);
  run.gpu().util = run.sample([](double at) { return at > 300 || (at > 5 && at < 9) ? 95 : 0; });
  EXPECT_EQ(run.verdict(), "slow_start");
  EXPECT_TRUE(run.line().starts_with("took 5m00s, 50% of its time")) << run.line();
}

TEST(Advice, LongIdleEndIsNotSetAside) {
  MadeUpRun run;
  run.gpu().util = run.sample([](double time) { return time < 40 ? 95 : 0; });
  EXPECT_EQ(run.verdict(), "long_pauses");
  EXPECT_THAT(run.line(), HasSubstr("did nothing there for the last 1m21s, while it held 12 GiB"));
}

TEST(Advice, CardsThatWaitForAThrottledOneAreNotStragglers) {
  MadeUpRun run;
  run.add_gpu(flat(40), flat(12 * kGib));
  EXPECT_EQ(run.verdict(), "straggler_gpu");
  run.gpu().throttled = run.sample(flat(0.8));
  EXPECT_EQ(run.verdict(), "throttled");
}

TEST(Advice, BusyProgramWithoutAGpuIsHealthyUntilItWaitsForADisk) {
  MadeUpRun run;
  run.trace.gpus.clear();
  run.circumstances.context.usable_cpus = 3;
  run.host().io_wait = run.sample(flat(0.5));
  EXPECT_EQ(run.verdict(), "");
  run.host().cpu = run.sample(flat(0.3));
  EXPECT_EQ(run.verdict(), "io_bound");
}

TEST(Advice, HeavyReadingStandsInWhereWaitsWereNotLogged) {
  MadeUpRun run = underused_run();
  run.host().cpu = run.sample(flat(0.3));
  run.host().read = run.sample(flat(200 << 20));
  EXPECT_TRUE(run.line().starts_with("used 22% of its GPU while reading 200 MiB/s")) << run.line();
  run.host().io_wait = run.sample(flat(0));
  EXPECT_EQ(run.verdict(), "gpu_and_memory_free");
  EXPECT_THAT(run.line(), HasSubstr("its CPUs were idle too"));
}

TEST(Advice, OneChangeFromCpuToGpuIsNotAlternation) {
  MadeUpRun run;
  run.host().cpu = run.sample([](double time) { return time < 60 ? 6 : 2; });
  run.gpu().util = run.sample([](double time) { return time < 60 ? 40 : 90; });
  EXPECT_EQ(run.verdict(), "gpu_and_memory_free");
}

TEST(Advice, LeakIsGivenItsPaceAndTheTimeLeft) {
  MadeUpRun run(600);
  run.gpu().memory_mib = run.sample([](double time) { return (4 + time / 60) * kGib; });
  EXPECT_NE(run.line().find("a minute, and was 10m00s from reaching 24 GiB"), std::string::npos)
      << run.line();
}

TEST(Advice, ASampleTakenAsTheProgramExitsDoesNotHideItsLeak) {
  MadeUpRun run(14);
  run.host().memory_mib = run.sample([](double time) { return time < 14 ? 20 * time : 0; });
  EXPECT_EQ(run.verdict(), "memory_growth");
}

TEST(Advice, MemoryThatFillsOnceIsNoLeak) {
  MadeUpRun run;
  run.host().memory_mib = run.sample([](double time) { return time < 70 ? kGib : 9 * kGib; });
  run.gpu().memory_mib = run.sample([](double time) { return std::min(time, 60.0) * 200; });
  EXPECT_EQ(run.verdict(), "");
}

TEST(Advice, MillionSamplesAreJudged) {
  MadeUpRun run(1'000'000, 0.02);
  run.host().cpu = run.sample([](double time) { return 3 - 2 * std::sin(time); });
  run.gpu().util = run.sample([](double time) { return 50 + 40 * std::sin(time); });
  EXPECT_EQ(run.verdict(), "alternating");
}

// OpenPAI's log has eight columns for the host and then four for each GPU.
Trace read_openpai_log(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  Trace trace;
  trace.gpus.resize((split(line, ',').size() - 8) / 4);
  while (std::getline(file, line)) {
    const std::vector<std::string_view> fields = split(trim(line), ',');
    const auto field = [&](size_t i, double scale = 1) {
      return static_cast<float>(parse_number(fields.at(i)).value() * scale);
    };
    trace.host.time.push_back(field(0));
    trace.host.cpu.push_back(field(1, 0.01));
    trace.host.memory_mib.push_back(field(2, kGib));
    trace.host.read.push_back(field(4, 1024));
    trace.host.written.push_back(field(5, 1024));
    for (size_t i = 0; i < trace.gpus.size(); ++i) {
      GpuTrace& gpu = trace.gpus[i];
      gpu.index = static_cast<int>(i);
      ++gpu.sample_count;
      gpu.time.push_back(field(0));
      gpu.util.push_back(field(8 + 4 * i));
      gpu.memory_mib.push_back(field(10 + 4 * i, kGib));
      gpu.total_mib = field(11 + 4 * i, kGib);
    }
  }
  return trace;
}

TEST(Advice, CorpusTracesGetWhatTheyWereBuiltToShow) {
  const auto folder =
      std::filesystem::path(__FILE__).parent_path() / "../../../../shared/corpus/traces/openpai";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "there is no corpus at " << folder;
  const auto read = [&](const std::string& name) {
    return read_openpai_log(folder / (name + ".csv"));
  };

  const std::vector<std::pair<std::string, std::string>> verdicts = {
      {"01_healthy_1gpu", ""},
      {"02_healthy_4gpu", ""},
      {"03_healthy_small_memory", ""},
      {"04_imbalance_absolute", "memory_imbalance"},
      {"08_idle_2gpu", "idle_gpu"},
      {"09_underused", "gpu_and_memory_free"},
      {"10_memory_full_gpu_free", "memory_full_gpu_free"},
      {"15_alternating_smooth", "alternating"},
      {"16_alternating_square", "alternating"},
      {"17_in_phase", "gpu_and_memory_free"},
      {"18_independent_noise", "gpu_and_memory_free"},
      {"19_gpu1_starved", "straggler_gpu"},
      {"20_job_on_gpu1", "idle_gpu"},
      {"23_vote_warmup_only", ""},
      {"24_shorter_than_window", "too short"},
      {"25_one_row_per_window", "too short"},
      {"26_native_period", "alternating"}};
  for (const auto& [name, verdict] : verdicts) {
    EXPECT_EQ(MadeUpRun::verdict_of(advise(read(name), {})), verdict) << name;
  }
  EXPECT_EQ(advise(read("19_gpu1_starved"), {}).findings.at(0).gpu, 1);

  Trace only_gpu_1 = read("20_job_on_gpu1");
  only_gpu_1.gpus.erase(only_gpu_1.gpus.begin());
  EXPECT_EQ(MadeUpRun::verdict_of(advise(only_gpu_1, {})), "");
}

}  // namespace
}  // namespace muster

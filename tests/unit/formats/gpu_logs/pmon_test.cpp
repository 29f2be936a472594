#include "formats/gpu_logs/log_text.h"

namespace muster {
namespace {

const std::string kPmonHeader =
    "# gpu    pid  type   sm  mem  enc  dec  command\n"
    "# Idx      #   C/G    %    %    %    %  name\n";

std::string pmon_row(int gpu, int pid, const std::string& sm) {
  return "  " + std::to_string(gpu) + "  " + std::to_string(pid) + "  C  " + sm + "  -  -  -  a\n";
}

TEST(Pmon, AddsUpTheProcessesOfEachCard) {
  const GpuLog log = log_of(
      "# gpu  pid  type  sm  mem  enc  dec  jpg  ofa   fb  ccpm  command\n"
      "# Idx    #   C/G   %    %    %    %    %    %   MB    MB  name\n"
      "    0   11     C  40   10    -    -    -    -  900     0  python train.py 3\n"
      "    0   12   C+G  45   20    -    -    -    -  100     0  viewer\n"
      "    0   13     G   -    -    -    -    -    -   24     0  Xorg\n"
      "    1    -     -   -    -    -    -    -    -    -     -  -\n"
      "    0   11     C  70   10    -    -    -    -  950     0  python train.py 3\n"
      "    0   12   C+G  60   20    -    -    -    -    -     0  viewer\n"
      "    1   14   M+C   -    -    -    -    -    -  300     0\n"
      "    1   15     M   5    -    -    -    -    -  300     0  client\n");
  EXPECT_EQ(log.format, "nvidia-smi pmon");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(85, 100));
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(1024, IsNan()));
  EXPECT_THAT(log.trace.gpus.at(0).programs, ElementsAre(2, 2));
  EXPECT_EQ(log.other_means.at(0).at("mean_memory_busy"), 30);
  EXPECT_THAT(log.trace.gpus.at(1).util, ElementsAre(0, 5));
  EXPECT_THAT(log.trace.gpus.at(1).memory_mib, ElementsAre(0, 600));
  EXPECT_THAT(log.trace.gpus.at(1).programs, ElementsAre(0, 2));
  EXPECT_THAT(log.notes, IsEmpty());
}

TEST(Pmon, ReadsItsTimesWhereverFbStands) {
  const GpuLog log = log_of(
      "#Date     Time      gpu  pid  type   fb  sm  command\n"
      "#YYYYMMDD HH:MM:SS  Idx    #   C/G   MB   %  name\n"
      "20250301 23:59:55 2 11 C 500 90 a\n"
      "20250302 00:00:05 2 12 C 700 80 b\n");
  const GpuTrace& gpu = log.trace.gpus.at(0);
  EXPECT_EQ(gpu.index, 2);
  EXPECT_THAT(gpu.time, ElementsAre(0, 10));
  EXPECT_THAT(gpu.util, ElementsAre(90, 80));
  EXPECT_THAT(gpu.memory_mib, ElementsAre(500, 700));
}

TEST(Pmon, ARoundMaySpanTheTurnOfASecond) {
  const GpuLog log = log_of(
      "#Time  gpu  pid  type  sm  command\n"
      "10:00:00  0  11  C  30  a\n10:00:00  0  12  C  30  b\n"
      "10:00:01  0  11  C  40  a\n10:00:02  0  12  C  40  b\n"
      "10:00:03  0  13  C  50  c\n");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(60, 80, 50));
  EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 1, 3));
}

TEST(Pmon, WithOneCardARoundEndsWhenAProcessComesAgain) {
  const std::string idle = "  0  -  -  -  -  -  -  -\n";
  const GpuLog log = log_of(kPmonHeader + idle + idle + pmon_row(0, 11, "-") +
                            pmon_row(0, 11, "50") + pmon_row(0, 12, "20") + pmon_row(0, 11, "40") +
                            kPmonHeader + pmon_row(0, 12, "40") + pmon_row(0, 12, "90") + idle);
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(0, 0, 0, 70, 80, 90, 0));
  EXPECT_THAT(log.trace.gpus.at(0).programs, ElementsAre(0, 0, 1, 2, 2, 1, 0));
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, IsEmpty());
}

TEST(Pmon, AJobThatFollowsAnotherDoesNotShareARoundWithIt) {
  const std::string first = pmon_row(0, 11, "40");
  const std::string second = pmon_row(0, 12, "30");
  const GpuLog log = log_of(kPmonHeader + first + first + second + second);
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(40, 40, 30, 30));
  EXPECT_THAT(log.notes, Contains(HasSubstr("is taken to follow")));
  EXPECT_THAT(log_of(kPmonHeader + first + kPmonHeader + second).trace.gpus.at(0).util,
              ElementsAre(40, 30));
}

TEST(Pmon, ADateLineStartsARound) {
  const GpuLog log = log_of("Sat Mar  1 10:00:00 UTC 2025\n" + kPmonHeader + pmon_row(0, 11, "40") +
                            "Sat Mar  1 10:00:30 UTC 2025\n" + pmon_row(0, 12, "30"));
  EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 30));
}

TEST(Pmon, DashesAreUnknownIfNoProcessEverHasAFigure) {
  const GpuLog log = log_of(kPmonHeader + "  0  -  -  -  -  -  -  -\n" + pmon_row(0, 11, "-"));
  EXPECT_THAT(log.trace.gpus.at(0).util, IsEmpty());
  EXPECT_THAT(log.trace.gpus.at(0).programs, ElementsAre(0, 1));
  EXPECT_THAT(log.notes, Contains(HasSubstr("does not measure them")));

  const GpuLog two = log_of(kPmonHeader + pmon_row(0, 11, "-") + pmon_row(1, 12, "90"));
  EXPECT_THAT(two.trace.gpus.at(0).util, ElementsAre(0));
  EXPECT_THAT(two.notes, Contains(HasSubstr("GPU 0's processes only have '-'")));
}

TEST(Pmon, MemoryAloneGivesNoUtilisation) {
  const GpuLog log = log_of("# gpu pid type fb command\n0 11 C 64 a\n1 - - - -\n");
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(64));
  EXPECT_THAT(log.trace.gpus.at(1).util, IsEmpty());
}

TEST(Pmon, ARoundThatIsCutOffIsLeftOut) {
  const std::string start =
      kPmonHeader + pmon_row(0, 11, "40") + pmon_row(0, 12, "50") + pmon_row(0, 11, "40");
  EXPECT_THAT(log_of(start + "  0  12  C  5").trace.gpus.at(0).util, ElementsAre(90));
  EXPECT_THAT(error_of(start + "  0  12  C\n" + pmon_row(0, 11, "40")),
              HasSubstr(":6: this row does not fit pmon's header"));
}

}  // namespace
}  // namespace muster

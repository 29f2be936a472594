#include "formats/gpu_logs/log_text.h"

namespace muster {
namespace {

TEST(GpuLog, QueryCsvKeepsUnknownApartFromZero) {
  const GpuLog log = log_of(
      "timestamp, index, name, utilization.gpu [%], memory.used [MiB], memory.total [MiB], "
      "power.draw [W], clocks_throttle_reasons.active\n"
      "2025/12/31 23:59:59.500, 3, Some Card, 92 %, 100 MiB, 8000 MiB, [N/A], 0x0004\n"
      "2026/01/01 00:00:01.000, 3, Some Card, [N/A], 2 GiB, 8000 MiB, [N/A], 0x0040\n");
  const GpuTrace& gpu = log.trace.gpus.at(0);
  EXPECT_EQ(gpu.index, 3);
  EXPECT_THAT(gpu.time, ElementsAre(0, 1.5));
  EXPECT_THAT(gpu.util, ElementsAre(92, IsNan()));
  EXPECT_THAT(gpu.memory_mib, ElementsAre(100, 2048));
  EXPECT_THAT(gpu.throttled, ElementsAre(0, 1));
  EXPECT_THAT(gpu.power_watts, IsEmpty());
  EXPECT_EQ(gpu.total_mib, 8000);
  EXPECT_THAT(log.notes, IsEmpty());
}

TEST(GpuLog, SurvivesASpreadsheet) {
  const GpuLog log = log_of(
      "\xEF\xBB\xBFTuesday's run;;\r\n\r\n\"Index\";Utilization.GPU;Memory.Used (GiB)\r\n"
      "0;12,5;1,5\r\n;;\r\n0;\"50\";2\r\n");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(12.5, 50));
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(1536, 2048));
  EXPECT_THAT(log.notes, ElementsAre("passed over 1 line of other text, from line 1"));
}

TEST(GpuLog, ThousandsAreNotDecimals) {
  for (const char* text : {
           "gpu;memory.used;power\n0;9.000;70,25\n0;46.068;1,125\n",
           "gpu;memory.used;power\n0,0;9\u00A0000 MiB;70,25\n0,0;46 068 MiB;1,125\n",
           "gpu\tmemory.used\tpower\n0\t9,000\t70.25\n0\t46,068\t1.125\n",
           "gpu;memory.used;power\n0;9.000;70,250\n0;46.068;1,1250\n",
       }) {
    const GpuLog log = log_of(text);
    EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(9000, 46068)) << text;
    EXPECT_THAT(log.trace.gpus.at(0).power_watts, ElementsAre(70.25, 1.125)) << text;
    EXPECT_THAT(log.notes, ElementsAre(HasSubstr("no GPU utilisation"))) << text;
  }
}

TEST(GpuLog, AGuessAtThousandsIsSaidAndChecked) {
  const GpuLog log = log_of("gpu,util,memory.used\n0,5,\"9,000\"\n");
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(9000));
  EXPECT_THAT(log.notes, ElementsAre(HasSubstr("'9,000' is read as 9000")));
  EXPECT_THAT(log_of("time,gpu0_util,memory_mib\n0,5,\"1,000\"\n").trace.host.memory_mib,
              ElementsAre(1000));
  EXPECT_THAT(error_of("gpu;memory.used\n0;900.125\n0;1000.125\n0;1\n"),
              HasSubstr(":3: '900.125' is read as 900125, but '1000.125' has the other"));
}

TEST(GpuLog, ReadsTheTimesThatSpreadsheetsSave) {
  for (const auto& [first, second] : std::vector<std::pair<const char*, const char*>>{
           {"3/14/2025 11:59:30 PM", "3/15/2025 0:00:30"},
           {"03/04/2025 23:59:30", "04/04/2025 00:00:30"},
           {"03/04/2025 23:59:30", "03/05/2025 00:00:30"},
           {"12-01-25 23:59:30", "13-01-25 00:00:30"},
           {"45730.4166666667", "45730.4173611111"},
           {"00:00.0", "01:00.0"},
           {"45730.5", "45790.5"},
       }) {
    const GpuLog log =
        log_of(std::string("time,gpu,util\n") + first + ",0,5\n" + second + ",0,5\n");
    EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 60)) << first;
  }
}

TEST(GpuLog, ColoursAndNoBreakSpacesChangeNothing) {
  const GpuLog log = log_of("\x1b[1m# gpu\u00A0 sm\x1b[0m\n  0\u00A0\u00A0\x1b[32m95\x1b[0m\n");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(95));
}

TEST(GpuLog, OpenPaisMemoryIsInGibibytesHoweverItsHeadingIsSpelt) {
  const GpuLog log = log_of("Gpu Usage 0,Gpu Mem Used 0\n90,2\n");
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(2048));
}

TEST(GpuLog, WandbEventsMayBeAListAndHaveNumbersAsText) {
  const GpuLog log = log_of(R"([{"system.gpu.0.gpu": "12"}, {"system.gpu.0.gpu": 13}])");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(12, 13));
}

TEST(GpuLog, ReadsUtf16InBothOrdersAcrossManyBuffers) {
  std::string text = "index,utilization.gpu\r\n";
  for (int row = 0; row < 20'000; ++row) text += "0,75\r\n";
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : text) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_EQ(log_of(little).trace.gpus.at(0).util, Samples(20'000, 75));
  EXPECT_EQ(log_of(big).trace.gpus.at(0).util, Samples(20'000, 75));
}

TEST(GpuLog, NoCutOfTheLastLineGivesAWrongFigure) {
  const std::string start = "index, utilization.gpu [%], memory.used [MiB]\n0, 90 %, 1234 MiB\n";
  const std::string last = "0, 80 %, 5678 MiB";
  for (size_t length = 1; length < last.size(); ++length) {
    const GpuLog log = log_of(start + last.substr(0, length));
    EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(1234)) << length;
    EXPECT_THAT(log.notes, ElementsAre("line 3, the last, is left out: it is cut off"));
  }
  EXPECT_THAT(log_of(start + last).trace.gpus.at(0).memory_mib, ElementsAre(1234, 5678));
}

TEST(GpuLog, DamageBeforeTheEndIsAnErrorWithItsLine) {
  const std::string header = "index,utilization.gpu,memory.used\n";
  EXPECT_THAT(error_of(header + "0,5\n0,5,6\n"), HasSubstr("gpu.log:2: this row has 2 cells"));
  EXPECT_THAT(error_of(header + "0,5,6\n0,5 MiB,6\n0,5,6\n"),
              HasSubstr("gpu.log:3: '5 MiB' does not fit the column 'utilization.gpu'"));
  EXPECT_THAT(error_of(header), HasSubstr("no samples"));
  EXPECT_THAT(error_of("Dear diary,\nnothing ran.\n"), HasSubstr("not a log that Muster knows"));
}

TEST(GpuLog, WithoutAHeaderTheColumnsMustBeNamed) {
  const std::string rows = "10, 40 %, 7 %, 500 MiB\n11, 60 %, 9 %, 700 MiB\n";
  EXPECT_THAT(error_of(rows), HasSubstr("gpu.log:1: this row has 4 columns, but no header"));
  EXPECT_THAT(error_of(rows, "timestamp,utilization.gpu"), HasSubstr("--columns names 2"));
  const GpuLog log = log_of(rows, "timestamp,utilization.gpu,-,memory.used");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(40, 60));
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(500, 700));
}

TEST(GpuLog, WithoutAnIndexAGpuIsItsPlaceUnderTheHeader) {
  const GpuLog log = log_of(
      "Mon Mar  3 08:00:00 UTC 2025\nutilization.gpu [%]\n1 %\n2 %\n"
      "Mon Mar  3 08:05:00 UTC 2025\nutilization.gpu [%]\n3 %\n4 %\n");
  EXPECT_THAT(log.trace.gpus.at(1).util, ElementsAre(2, 4));
  EXPECT_THAT(log.trace.gpus.at(1).time, ElementsAre(0, 300));
  EXPECT_THAT(log.notes, Contains(HasSubstr("2 GPUs are numbered by their place")));
}

TEST(GpuLog, WithoutAnIndexABurstOfRowsIsOneRound) {
  const std::string header = "timestamp,utilization.gpu\n";
  const GpuLog two = log_of(header + "1.000,90\n1.002,5\n2.000,91\n2.001,6\n3.000,92\n3.003,7\n");
  EXPECT_THAT(two.trace.gpus.at(1).util, ElementsAre(5, 6, 7));
  const GpuLog one = log_of(header + "1.00,90\n1.02,5\n1.04,91\n1.06,6\n1.08,92\n1.10,7\n");
  EXPECT_EQ(one.trace.gpus.size(), 1);
  EXPECT_THAT(one.notes, Contains(HasSubstr("taken to be one GPU's")));
}

TEST(GpuLog, RowsOfUnknownsAreSamplesAndRemarksAreNot) {
  const GpuLog log = log_of(
      "2025 results\nutilization.gpu, memory.used\n5, 1\nN/A, N/A\nrestarting\n[Unknown Error], "
      "[N/A]\n7, 1\n");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(5, IsNan(), IsNan(), 7));
  EXPECT_THAT(log.notes, Contains("passed over 2 lines of other text, from line 1"));
}

TEST(GpuLog, TimeNeverFalls) {
  const GpuLog log = log_of("time,index,util\n23:59:50,0,1\n23:59:55,0,1\n00:00:00,0,1\n");
  EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 5, 10));
  EXPECT_THAT(log.notes, Contains(HasSubstr("clock goes back")));
}

TEST(GpuLog, DmonsMemColumnIsNotMemoryUsed) {
  const GpuLog log = log_of(
      "#Date       Time        gpu    pwr     sm    mem     fb\n"
      "#YYYYMMDD   HH:MM:SS    Idx      W      %      %     MB\n"
      " 20250301   23:59:59      1    100     80     30    900\n"
      " 20250302   00:00:01      1      -     70     20    950\n");
  EXPECT_EQ(log.format, "nvidia-smi dmon");
  EXPECT_EQ(log.other_means.at(1).at("mean_memory_busy"), 25);
  EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 2));
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(900, 950));
  EXPECT_THAT(log.trace.gpus.at(0).power_watts, ElementsAre(100, IsNan()));
  EXPECT_THAT(log.notes, IsEmpty());
}

TEST(GpuLog, DcgmiListsGpusInAnyOrder) {
  const GpuLog log = log_of("#Entity  GRACT  FBUSD\nID\nGPU 1  0.250  N/A\nGPU 0  1.000  64\n");
  EXPECT_EQ(log.format, "dcgmi dmon");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(100));
  EXPECT_THAT(log.trace.gpus.at(1).util, ElementsAre(25));
  EXPECT_THAT(log.trace.gpus.at(1).time, IsEmpty());
}

TEST(GpuLog, BoxedTableLeavesProcessesOut) {
  const std::string table =
      "+------------------------------------------------------------------+\n"
      "| NVIDIA-SMI 550.1     Driver Version: 550.1    CUDA Version: 12.4 |\n"
      "|   2  Some Card      On  | 00000000:31:00.0 Off |               0 |\n"
      "| N/A  40C  P0  N/A / N/A |   512MiB /  8192MiB  |  35%    Default |\n"
      "|    2   N/A  N/A    4242    C   python                     500MiB |\n";
  const GpuLog log =
      log_of("Sat Feb  1 10:00:00 2025\n" + table + "Sat Feb  1 10:00:30 2025\n" + table);
  const GpuTrace& gpu = log.trace.gpus.at(0);
  EXPECT_EQ(gpu.index, 2);
  EXPECT_THAT(gpu.time, ElementsAre(0, 30));
  EXPECT_THAT(gpu.util, ElementsAre(35, 35));
  EXPECT_THAT(gpu.memory_mib, ElementsAre(512, 512));
  EXPECT_THAT(gpu.power_watts, IsEmpty());
}

TEST(GpuLog, WandbGivesTheTotalThroughThePercentage) {
  const GpuLog log = log_of(R"({"system.gpu.1.gpu": 40, "system.gpu.process.1.gpu": 9,)"
                            R"( "system.gpu.1.memoryAllocated": 25, "_runtime": 30,)"
                            R"( "system.gpu.1.memoryAllocatedBytes": 1073741824})"
                            "\n{\"system.gpu.1.gpu\": 4");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(40));
  EXPECT_EQ(log.trace.gpus.at(0).total_mib, 4096);
  EXPECT_THAT(log.notes, ElementsAre(HasSubstr("cut off")));
}

TEST(GpuLog, MemoryIsAPercentageOnlyWhereThereAreNoSizes) {
  const GpuLog log =
      log_of(R"({"system.gpu.0.memoryAllocated": 0, "system.gpu.0.memory": 7})"
             "\n"
             R"({"system.gpu.0.memoryAllocated": 40, "system.gpu.1.memoryAllocated": 50,)"
             R"( "system.gpu.1.memoryAllocatedBytes": 1048576})");
  EXPECT_THAT(log.trace.gpus.at(0).memory_percent, ElementsAre(0, 40));
  EXPECT_THAT(log.trace.gpus.at(0).programs, IsEmpty());
  EXPECT_THAT(log.trace.gpus.at(1).memory_percent, IsEmpty());
}

TEST(GpuLog, AFileThatIsNoTableIsNotSentToColumns) {
  for (const char* text : {
           "Dear diary,\nnothing ran.\n",
           "epoch 1 loss 0.5\nepoch 2 loss 0.4\n",
           "2025-03-01 10:00:00,123 INFO started\n2025-03-01 10:00:01,456 INFO loaded\n",
           "GPU 0\n  Utilization\n    Gpu : 47 %\n    Memory : 6 %\n",
           "0  4000  C  48  20  -  -  python\n0  4000  C  48  20  -  -  python\n",
           "{\"loss\": 0.5}\n",
       }) {
    const std::string error = error_of(text);
    EXPECT_THAT(error, HasSubstr("not a log that Muster knows")) << text;
    EXPECT_THAT(error, HasSubstr("pmon, dcgmi dmon, gpustat, rocm-smi")) << text;
    EXPECT_THAT(error, Not(HasSubstr("--columns"))) << text;
  }
}

TEST(GpuLog, ATableThatIsNotUnderstoodIsSentToColumns) {
  for (const char* text : {
           "when,load\n10:00:00,50\n10:00:01,60\n",
           "card,load\nleft,50\nright,60\n",
           "50 %\n60 %\n",
           "0  70  -  95\n0  71  -  96\n",
           "2025/03/01 10:00:00.123, Some Card, 50 %, 4000 MiB\n",
           "0, 50\n0, 60\nindex, utilization.gpu\n0, 70\n",
       })
    EXPECT_THAT(error_of(text), HasSubstr("--columns")) << text;
}

TEST(GpuLog, OpenPaiUnitsBecomeThoseOfATrace) {
  const GpuLog log = log_of(
      "timestamp,cpu_usage(%),mem_used(GiByte),mem_total(GiByte),IO_read(KiByte/s),"
      "gpu_usage_0,gpu_mem_usage_0,gpu_mem_used_0,gpu_mem_total_0\r\n"
      "0.5,250,2,64,3,90,45,1.5,16\r\n");
  EXPECT_THAT(log.trace.host.cpu, ElementsAre(2.5));
  EXPECT_THAT(log.trace.host.memory_mib, ElementsAre(2048));
  EXPECT_THAT(log.trace.host.read, ElementsAre(3072));
  EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0.5));
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(1536));
  EXPECT_EQ(log.trace.gpus.at(0).total_mib, 16384);
}

TEST(GpuLog, MustersOwnTraceWithAndWithoutAGpu) {
  const std::string host =
      "seconds,cpu_user,cpu_system,busiest_process,io_wait,memory_mib,read_per_s,written_per_s,"
      "received_per_s,sent_per_s";
  const GpuLog plain = log_of(host + "\n1,1.5,0.25,1,0,300,10,20,,\n");
  EXPECT_THAT(plain.trace.host.cpu, ElementsAre(1.75));
  EXPECT_THAT(plain.trace.host.memory_mib, ElementsAre(300));
  EXPECT_THAT(plain.trace.host.sent, IsEmpty());
  EXPECT_THAT(plain.trace.gpus, IsEmpty());

  const GpuLog log = log_of(host +
                            ",gpu2_util,gpu2_memory_mib,gpu2_total_mib,gpu2_power_w,gpu2_throttled,"
                            "gpu2_shared\n1,1,0,1,0,300,0,0,0,0,,64,8192,70,0.5,1\n"
                            "2,1,0,1,0,300,0,0,0,0,55,64,8192,70,0,1\n");
  const GpuTrace& gpu = log.trace.gpus.at(0);
  EXPECT_EQ(gpu.index, 2);
  EXPECT_THAT(gpu.util, ElementsAre(IsNan(), 55));
  EXPECT_THAT(gpu.power_watts, ElementsAre(70, 70));
  EXPECT_THAT(gpu.throttled, ElementsAre(0.5, 0));
  EXPECT_TRUE(gpu.includes_others);
}

}  // namespace
}  // namespace muster

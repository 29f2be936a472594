#include "formats/gpu_logs/log_text.h"

namespace muster {
namespace {

const std::string kRocmBanner = "======= ROCm System Management Interface =======\n";

std::string concise_table(const std::string& table) {
  return kRocmBanner + "===== Concise Info =====\n" + table +
         "==========\n===== End of ROCm SMI Log =====\n";
}

TEST(RocmSmi, ReadsTheConciseTableOfEachVersion) {
  for (const char* table : {
           "GPU  Temp   AvgPwr  SCLK    MCLK    Fan    Perf  PwrCap  VRAM%  GPU%\n"
           "0    50.0c  210.5W  900Mhz  800Mhz  12.5%  auto  300.0W   57%   99%\n"
           "1    30.0c  N/A     None    None    0%     auto  300.0W    0%   Unsupported\n",
           "GPU  Temp (DieEdge)  AvgPwr  SCLK    MCLK    Fan  Perf  PwrCap  VRAM%  GPU%\n"
           "0    50.0c           210.5W  900Mhz  800Mhz  0%   auto  500.0W   57%   99%\n"
           "1    30.0c           0.0W    900Mhz  800Mhz  0%   auto  0.0W      0%   N/A\n",
           "Device  [Model : Revision]  Temp  Power  Partitions  SCLK  MCLK  Fan  Perf  PwrCap  "
           "VRAM%  GPU%\n"
           "        Name (20 chars)  (Edge)  (Avg)  (Mem, Compute)\n==========\n"
           "0  [0x1234 : 0x00]  50.0°C  210.5W  NPS1, SPX  900Mhz  800Mhz  0%  auto  300.0W  57%  "
           "99%\n"
           "   7 Series Card\n"
           "1  [Some Card : 0x  30.0°C  N/A  N/A, N/A  900Mhz  800Mhz  0%  auto  300.0W  0%  N/A\n"
           "   Some Card\n",
           "Device  Node  IDs  Temp  Power  Partitions  SCLK  MCLK  Fan  Perf  PwrCap  VRAM%  "
           "GPU%\n"
           "   (DID,  GUID)  (Junction)  (Socket)  (Mem, Compute, ID)\n==========\n"
           "0  2  0x1234,  111  50.0°C  210.5W  NPS1, DPX, 0  900Mhz  800Mhz  0%  auto  750.0W  "
           "57%  99%\n"
           "1  3  0x1234,  222  N/A  N/A  N/A, N/A, 1  N/A  N/A  0%  n/a  N/A  0%  N/A\n",
       }) {
    const GpuLog log = log_of("Sat Mar  1 10:00:00 UTC 2025\n" + concise_table(table) +
                              "Sat Mar  1 10:00:05 UTC 2025\n" + concise_table(table));
    const GpuTrace& gpu = log.trace.gpus.at(0);
    EXPECT_EQ(log.format, "rocm-smi");
    EXPECT_THAT(gpu.time, ElementsAre(0, 5)) << table;
    EXPECT_THAT(gpu.util, ElementsAre(99, 99)) << table;
    EXPECT_THAT(gpu.memory_percent, ElementsAre(57, 57)) << table;
    EXPECT_THAT(gpu.power_watts, ElementsAre(210.5, 210.5)) << table;
    EXPECT_THAT(log.trace.gpus.at(1).util, IsEmpty()) << table;
    EXPECT_THAT(log.trace.gpus.at(1).power_watts, IsEmpty()) << table;
    EXPECT_THAT(log.trace.gpus.at(1).memory_percent, ElementsAre(0, 0)) << table;
    EXPECT_THAT(log.notes, IsEmpty()) << table;
  }
}

TEST(RocmSmi, NoCutOfTheLastRowGivesAWrongFigure) {
  const std::string row =
      "0  2  0x1,  1  50.0c  210.5W  NPS1, SPX, 0  9Mhz  8Mhz  0%  auto  750.0W  57%  99%";
  const std::string start =
      "Device Node IDs Temp Power Partitions SCLK MCLK Fan Perf PwrCap VRAM% GPU%\n" + row + "\n";
  for (size_t length = 1; length < row.size(); ++length)
    EXPECT_THAT(log_of(start + row.substr(0, length)).trace.gpus.at(0).util, ElementsAre(99))
        << length;
}

TEST(RocmSmi, TheListOfProcessesIsNotPartOfTheTable) {
  const GpuLog log = log_of(concise_table("GPU Temp AvgPwr SCLK MCLK Fan Perf PwrCap VRAM% GPU%\n"
                                          "0 50.0c 20.0W 9Mhz 8Mhz 0% auto 300.0W 5% 9%\n") +
                            "===== KFD Processes =====\n77  python  1  1048576  0  0\n");
  EXPECT_EQ(log.trace.gpus.size(), 1);
}

TEST(RocmSmi, GathersTheLinesOfARoundFromSeveralCalls) {
  const std::string round = kRocmBanner +
                            "GPU[0]\t\t: Average Graphics Package Power (W): 310.0\n"
                            "GPU[1]\t\t: Average Graphics Package Power (W): N/A (Secondary die)\n"
                            "GPU[0]\t\t: Max Graphics Package Power (W): 500.0\n"
                            "GPU[0]\t\t: GPU use (%): 97\nGPU[0]\t\t: GFX Activity: "
                            "123456\nGPU[1]\t\t: GPU use (%): 3\n" +
                            kRocmBanner +
                            "GPU[0]\t\t: VRAM Total Memory (B): 8589934592\n"
                            "GPU[0]\t\t: VRAM Total Used Memory (B): 1073741824\n"
                            "GPU[0]\t\t: GTT Total Used Memory (B): 1048576\n"
                            "GPU[1]\t\t: VRAM Total Used Memory (B): None\n";
  const GpuLog log = log_of(round + round);
  const GpuTrace& gpu = log.trace.gpus.at(0);
  EXPECT_THAT(gpu.util, ElementsAre(97, 97));
  EXPECT_THAT(gpu.power_watts, ElementsAre(310, 310));
  EXPECT_THAT(gpu.memory_mib, ElementsAre(1024, 1024));
  EXPECT_EQ(gpu.total_mib, 8192);
  EXPECT_THAT(log.trace.gpus.at(1).util, ElementsAre(3, 3));
  EXPECT_THAT(log.trace.gpus.at(1).power_watts, IsEmpty());
  EXPECT_THAT(log.trace.gpus.at(1).memory_mib, IsEmpty());
}

TEST(RocmSmi, BusActivityIsNotHowFullTheCardIs) {
  const GpuLog old = log_of("GPU[0] : GPU memory use (%): 30\nGPU[0] : Memory Activity: 999\n");
  EXPECT_THAT(old.trace.gpus.at(0).memory_percent, IsEmpty());
  EXPECT_EQ(old.other_means.at(0).at("mean_memory_busy"), 30);

  const GpuLog log = log_of(
      "GPU[0] : GPU Memory Allocated (VRAM%): 88\n"
      "GPU[0] : GPU Memory Read/Write Activity (%): 30\n");
  EXPECT_THAT(log.trace.gpus.at(0).memory_percent, ElementsAre(88));
  EXPECT_EQ(log.other_means.at(0).at("mean_memory_busy"), 30);
}

TEST(RocmSmi, ReadsItsCsv) {
  const std::string round =
      "device,Driver version\nsystem,6.3.6\n\n"
      "device,GPU ID,Current Socket Graphics Package Power (W),GPU use (%),"
      "GPU Memory Allocated (VRAM%),Memory Activity,Node ID\n"
      "card2,0x1234,162.0,70,51,N/A,4\ncard5,0x1234,N/A (Secondary die),0,0,77,5\n\n";
  const GpuLog log = log_of("1740823200\n" + round + "1740823210\n" + round);
  const GpuTrace& gpu = log.trace.gpus.at(0);
  EXPECT_EQ(log.format, "rocm-smi csv");
  EXPECT_EQ(gpu.index, 2);
  EXPECT_THAT(gpu.time, ElementsAre(0, 10));
  EXPECT_THAT(gpu.util, ElementsAre(70, 70));
  EXPECT_THAT(gpu.memory_percent, ElementsAre(51, 51));
  EXPECT_THAT(gpu.power_watts, ElementsAre(162, 162));
  EXPECT_EQ(log.trace.gpus.at(1).index, 5);
  EXPECT_THAT(log.trace.gpus.at(1).power_watts, IsEmpty());
}

TEST(RocmSmi, ItsCsvMayHaveBeenGivenTimes) {
  const GpuLog log =
      log_of("timestamp,device,VRAM Total Used Memory (B)\n100,card0,1048576\n105,card0,3145728\n");
  EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 5));
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(1, 3));
}

TEST(RocmSmi, ReadsItsJson) {
  const GpuLog log = log_of(R"json(2025-03-01 10:00:00
{"card1": {"GPU use (%)": "97", "VRAM Total Used Memory (B)": "2097152"}, "system": {"Driver version": "6"}}
2025-03-01 10:00:04
{"card1": {"GPU use (%)": "N/A", "GPU memory use (%)": "12"}}
)json");
  const GpuTrace& gpu = log.trace.gpus.at(0);
  EXPECT_EQ(log.format, "rocm-smi json");
  EXPECT_EQ(gpu.index, 1);
  EXPECT_THAT(gpu.time, ElementsAre(0, 4));
  EXPECT_THAT(gpu.util, ElementsAre(97, IsNan()));
  EXPECT_THAT(gpu.memory_mib, ElementsAre(2, IsNan()));
  EXPECT_EQ(log.other_means.at(1).at("mean_memory_busy"), 12);
}

}  // namespace
}  // namespace muster

#include "formats/gpu_logs/log_text.h"

namespace muster {
namespace {

TEST(Gpustat, FindsTheUtilisationAmongAnyOptions) {
  for (const char* row : {
           "[3] Some Card | 61°C,  80 % |  9000 / 40960 MB | ann(8990M)",
           "[3] Some Card | 61'C,  80 % |  9000 / 40960 MB |",
           "[3] Some Card | 61\xB0"
           "C,  40 %,  80 % |  9000 / 40960 MB",
           "[3] Some Card | 61°C,  ?? %,  80 % (E:   7 %  D:   9 %) |  9000 / 40960 MB | (Not "
           "Supported)",
           "[3] …Card | ??°C,  80 % (D:  ?? %),   ?? /  ?? W |  9000 / 40960 MB | ann:a|b/1(?M)",
           "[3]  61°C,  80 % |  9000 / 40960 MB | ann:python/4000(8990M)",
       }) {
    const GpuLog log = log_of(std::string(row) + "\n");
    const GpuTrace& gpu = log.trace.gpus.at(0);
    EXPECT_EQ(log.format, "gpustat");
    EXPECT_EQ(gpu.index, 3) << row;
    EXPECT_THAT(gpu.util, ElementsAre(80)) << row;
    EXPECT_THAT(gpu.memory_mib, ElementsAre(9000)) << row;
    EXPECT_EQ(gpu.total_mib, 40960) << row;
    EXPECT_THAT(gpu.power_watts, IsEmpty()) << row;
    EXPECT_THAT(gpu.time, IsEmpty()) << row;
    EXPECT_THAT(gpu.programs, IsEmpty()) << row;
  }
}

TEST(Gpustat, TheFanDoesNotStandInForAnUnknownUtilisation) {
  const GpuLog log = log_of(
      "[0] Card | 61°C,  40 %,  ?? %,  250 / 400 W |  10 / 100 MB |\n"
      "[0] ((GPU is lost)) |  ?°C,   ? %,   ? %,    ? /   ? W |   ? /   ? MB | (Not Supported)\n"
      "[0] Card | 61°C,  40 %,  70 %,   90 W |  30 / 100 MB | ann(30M)");
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(IsNan(), IsNan(), 70));
  EXPECT_THAT(log.trace.gpus.at(0).power_watts, ElementsAre(250, IsNan(), 90));
  EXPECT_THAT(log.trace.gpus.at(0).memory_mib, ElementsAre(10, IsNan(), 30));
}

TEST(Gpustat, TheHeaderGivesTheTime) {
  const std::string rows =
      "\n[0] Card | 61°C,  80 % |  10 / 100 MB | ann(10M)\n"
      " └─   4000 (  85%,  257MB): python train.py --since 2020-01-01 10:00:00\n";
  for (const auto& [first, second] : std::vector<std::pair<const char*, const char*>>{
           {"node1    Sat Mar  1 23:59:55 2025  550.54.15",
            "node1    Sun Mar  2 00:00:05 2025  550.54.15"},
           {"7f3a  Sat Mar 15 10:00:00 2025", "7f3a  Sat Mar 15 10:00:10 2025"},
           {"PC-2  2025-03-01 10:00:00  551.23", "PC-2  2025-03-01 10:00:10  551.23"},
           {"Sat  1 Mar 23:59:55 GMT 2025", "Sun  2 Mar 00:00:05 GMT 2025"},
       }) {
    std::string text = first + rows;
    text += second + rows;
    const GpuLog log = log_of(text);
    EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 10)) << first;
    EXPECT_THAT(log.notes, IsEmpty()) << first;
  }
}

TEST(Gpustat, ReadsWhatItsWatchModeSendsToATerminal) {
  const auto screen = [](const std::string& second, const std::string& normal) {
    return "\x1b[1;1H\x1b[1m\x1b[37mbox   " + normal + "  Sat Mar  1 10:00:" + second +
           " 2025  \x1b[30m550.1" + normal + "\x1b[K\r\n\x1b[36m[0]" + normal + " Card | 61°C" +
           normal + ",  80 %" + normal + " |  10" + normal + " / 100 MB |\x1b[K\r\n\x1b[J";
  };
  const GpuLog log =
      log_of("\x1b[?1049h\x1b[22;0;0t" + screen("00", "\x1b(B\x1b[m") + screen("02", "\x1b[m\x0f"));
  EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 2));
  EXPECT_THAT(log.trace.gpus.at(0).util, ElementsAre(80, 80));
  EXPECT_THAT(log.notes, IsEmpty());
}

TEST(Gpustat, NoCutOfTheLastRowGivesAWrongFigure) {
  const std::string row = "[0] Card | 61'C,  40 %,  80 %,  250 / 400 W |  9000 / 40960 MB";
  for (size_t length = 1; length < row.size(); ++length)
    EXPECT_EQ(log_of(row + "\n" + row.substr(0, length)).trace.gpus.at(0).sample_count, 1)
        << length;
}

TEST(Gpustat, TwoHostsAreNotMerged) {
  const std::string rest = "  Sat Mar  1 10:00:00 2025\n[0] Card | 61°C,  80 % |  10 / 100 MB |\n";
  EXPECT_THAT(error_of("a" + rest + "b" + rest),
              HasSubstr(":3: the log mixes the hosts 'a' and 'b'"));
  const std::string cards = R"(, "gpus": [{"index": 0, "utilization.gpu": 5}]})"
                            "\n";
  const std::string second = R"({"hostname": "b")" + cards;
  EXPECT_THAT(error_of(R"({"hostname": "a")" + cards + second + second),
              HasSubstr(":2: the log mixes"));
}

TEST(Gpustat, ReadsJsonIndentedOrOnOneLine) {
  const GpuLog log = log_of(R"({
    "gpus": [
        {
            "index": 1,
            "memory.total": 8000,
            "memory.used": 500,
            "power.draw": null,
            "processes": [{"command": "a}", "gpu_memory_usage": 490}],
            "utilization.gpu": 75
        }
    ],
    "query_time": "2025-03-01T10:00:00.250000"
}
{"query_time": "2025-03-01T10:00:02.750000", "gpus": [{"index": 1, "utilization.gpu": null, "power.draw": 90}]}
{
    "gpus": [
)");
  const GpuTrace& gpu = log.trace.gpus.at(0);
  EXPECT_EQ(log.format, "gpustat json");
  EXPECT_EQ(gpu.index, 1);
  EXPECT_THAT(gpu.time, ElementsAre(0, 2.5));
  EXPECT_THAT(gpu.util, ElementsAre(75, IsNan()));
  EXPECT_THAT(gpu.power_watts, ElementsAre(IsNan(), 90));
  EXPECT_EQ(gpu.total_mib, 8000);
  EXPECT_THAT(log.notes, ElementsAre(HasSubstr("cut off")));
}

}  // namespace
}  // namespace muster

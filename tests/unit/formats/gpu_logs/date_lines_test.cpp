#include "formats/gpu_logs/log_text.h"

namespace muster {
namespace {

const std::string kTwoCards = "\r\n50 %, 4000 MiB\r\n10 %, 100 MiB\r\n";
const std::string kQueryHeader = "utilization.gpu [%], memory.used [MiB]";

// Each pair is a minute apart.
const std::vector<std::pair<std::string, std::string>> kDateLines = {
    {"Sat 03/01/2025 \r\n11:59 PM", "Sun 03/02/2025 \r\n12:00 AM"},
    {"Sat 03/01/2025 \r\n12:59 PM", "Sat 03/01/2025 \r\n01:00 PM"},
    {"Sat 03/01/2025 \r\n11:59 PM", "Sat 03/01/2025 \r\n12:00 AM"},
    {"11:59 PM\r\nSat 03/01/2025", "12:00 AM\r\nSun 03/02/2025"},
    {"01/03/2025 \r\n23:59", "02/03/2025 \r\n00:00"},
    {"28.02.2025 \r\n23:59", "01.03.2025 \r\n00:00"},
    {"01-Mar-25\r\n23:59", "02-Mar-25\r\n00:00"},
    {"2025/03/01 周六\r\n上午 11:59", "2025/03/01 周六\r\n下午 12:00"},
    {"2025/03/01 \xD6\xDC\xC1\xF9\r\n10:00", "2025/03/01 \xD6\xDC\xC1\xF9\r\n10:01"},
    {"01/03/2025\r\n12:59 p. m.", "01/03/2025\r\n01:00 p. m."},
    {"23:59", "00:00"},
    {"Sat 03/01/2025  9:59:05.25", "Sat 03/01/2025 10:00:05.25"},
    {"01.03.2025  9:59:05,25", "01.03.2025 10:00:05,25"},
    {" 9:59:05,25", "10:00:05,25"},
    {"[2025-03-01_ 9:59:05.25]", "[2025-03-01_10:00:05.25]"},
    {"9:59:05.25 Sat 03/01/2025", "10:00:05.25 Sat 03/01/2025"},
    {"\r\nSaturday, March 1, 2025 11:59:05 PM\r\n", "\r\nSunday, March 2, 2025 12:00:05 AM\r\n"},
    {"01 March 2025 10:00:05", "01 March 2025 10:01:05"},
    {"3/1/2025 11:59:05 PM", "3/2/2025 12:00:05 AM"},
    {"Montag, 31. März 2025 23:59:05", "Dienstag, 1. April 2025 00:00:05"},
    {"Mittwoch, 30. April 2025 23:59:05", "Donnerstag, 1. Mai 2025 00:00:05"},
    {"sábado, 1 de marzo de 2025 10:00:05", "sábado, 1 de marzo de 2025 10:01:05"},
    {"2025年3月1日 10:00:05", "2025年3月1日 10:01:05"},
    {"2025-03-01T10:00:05.5000000+01:00", "2025-03-01T10:01:05.5000000+01:00"},
};

std::string two_rounds(const std::string& first, const std::string& second,
                       const std::string& rows) {
  return first + rows + second + rows;
}

TEST(DateLines, WindowsLoopsGiveTheTimeOfEachRound) {
  const std::string round = "\r\n" + kQueryHeader + kTwoCards;
  for (const auto& [first, second] : kDateLines) {
    SCOPED_TRACE(first);
    const GpuLog log = log_of(two_rounds(first, second, round));
    EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 60));
    EXPECT_THAT(log.trace.gpus.at(1).util, ElementsAre(10, 10));
    EXPECT_THAT(log.notes, ElementsAre(HasSubstr("numbered by their place")));
  }
}

TEST(DateLines, TheHeaderMayComeOnceOrNotAtAll) {
  for (const auto& [first, second] : kDateLines) {
    SCOPED_TRACE(first);
    const std::string rounds = two_rounds(first, second, kTwoCards);
    const std::string header = kQueryHeader + "\r\n";
    EXPECT_THAT(log_of(header + rounds).trace.gpus.at(1).time, ElementsAre(0, 60));
    EXPECT_THAT(log_of(rounds, "utilization.gpu,memory.used").trace.gpus.at(1).time,
                ElementsAre(0, 60));
    EXPECT_THAT(error_of(rounds), HasSubstr("this row has 2 columns, but no header"));
  }
}

TEST(DateLines, DaysWithoutARoundCount) {
  const GpuLog log =
      log_of(kQueryHeader + "\n" + two_rounds("03/01/2025\n10:00", "03/04/2025\n10:00", kTwoCards));
  EXPECT_THAT(log.trace.gpus.at(0).time, ElementsAre(0, 3 * 24 * 3600));
}

TEST(DateLines, ADateAloneGivesNoTime) {
  const GpuLog log =
      log_of(kQueryHeader + "\n" + two_rounds("03/01/2025", "03/01/2025", kTwoCards));
  EXPECT_THAT(log.trace.gpus.at(1).time, IsEmpty());
}

TEST(DateLines, ARowIsNotTakenForATimeWithADecimalComma) {
  const std::string rows = "10:00:05,12\n10:00:06,34\n";
  EXPECT_THAT(log_of("time,util\n" + rows).trace.gpus.at(0).util, ElementsAre(12, 34));
  EXPECT_THAT(log_of("when,util\n" + rows).trace.gpus.at(0).util, ElementsAre(12, 34));
  EXPECT_THAT(log_of(rows, "timestamp,util").trace.gpus.at(0).util, ElementsAre(12, 34));
  EXPECT_THAT(error_of(rows), HasSubstr(":1: this row has 2 columns"));
}

TEST(DateLines, ARemarkWithATimeInItIsNoDate) {
  const GpuLog log = log_of("index,util\n0,5\nEpoch 3 took 10:10\n0,6\n");
  EXPECT_THAT(log.trace.gpus.at(0).time, IsEmpty());
}

}  // namespace
}  // namespace muster

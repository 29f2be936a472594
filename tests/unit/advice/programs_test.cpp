// The advice on the recorded traces of real programs. docs/advice.md quotes what this prints.
#include <filesystem>
#include <fstream>
#include <iostream>

#include <gtest/gtest.h>

#include "advice/made_up_run.h"
#include "base/strings.h"
#include "formats/gpu_logs/gpu_log.h"

namespace muster {
namespace {

const std::filesystem::path kTests = std::filesystem::path(__FILE__).parent_path() / "../..";

struct Score {
  int faults = 0, named = 0, healthy = 0, flagged = 0;
};

// The row is one of programs.csv: name, half, fault, cpus, memory_mib, limit_s.
Advice advice_on(const std::vector<std::string_view>& row, const std::string& machine) {
  const GpuLog log =
      read_gpu_log(kTests / "fixtures/advice" / machine / (std::string(row[0]) + ".csv"));
  const Request request{.cpus = static_cast<int>(parse_integer(row[3]).value()),
                        .memory = {parse_integer(row[4]).value() << 20}};
  return advise(log.trace,
                {request, log.context, row[5].empty() ? Fate::kSucceeded : Fate::kCutOff});
}

Score score_of(std::string_view half) {
  Score score;
  std::ifstream table(kTests / "tools/advice_programs/programs.csv");
  for (std::string line; std::getline(table, line);) {
    const std::vector<std::string_view> row = split(line, ',');
    if (row[1] != half) continue;
    for (const std::string machine : {"idle", "loaded"}) {
      const std::string_view fault = row[2];
      const Advice advice = advice_on(row, machine);
      const bool is_named = std::ranges::count(advice.findings, fault, &Finding::id) > 0;
      ++(fault.empty() ? score.healthy : score.faults);
      score.named += is_named ? 1 : 0;
      if (!fault.empty() && !is_named) {
        EXPECT_EQ(advice.caveats.size(), 1)
            << row[0] << " must at least hear of the machine's load";
      }
      score.flagged += fault.empty() && !advice.findings.empty() ? 1 : 0;
      if (const std::string verdict = MadeUpRun::verdict_of(advice); verdict != fault)
        std::cout << row[0] << ", " << machine << ": '" << verdict << "', not '" << fault << "'\n";
    }
  }
  std::cout << half << ": " << score.named << " of " << score.faults << " faults named, "
            << score.flagged << " of " << score.healthy << " healthy traces flagged\n";
  return score;
}

TEST(RealPrograms, OnWhichTheThresholdsWereChosen) {
  const Score score = score_of("tuning");
  EXPECT_EQ(std::pair(score.named, score.faults), std::pair(18, 18));
  EXPECT_EQ(std::pair(score.flagged, score.healthy), std::pair(0, 18));
}

TEST(RealPrograms, ThatWereHeldOut) {
  const Score score = score_of("held-out");
  EXPECT_GE(score.named, 21);
  EXPECT_EQ(std::pair(score.flagged, score.healthy), std::pair(0, 20));
}

}  // namespace
}  // namespace muster

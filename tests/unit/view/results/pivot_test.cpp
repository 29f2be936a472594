#include "view/results/pivot.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/errors.h"
#include "view/results/columns.h"
#include "view/results/made_results.h"
#include "view/results/pivot_formats.h"
#include "view/results/several_runs.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Pivot pivoted(Results tasks, const Texts& options) {
  complete_columns(tasks, given(options));
  return pivot_of(tasks, given(options)).value();
}

// The lines of the Markdown table, without its rule and its padding.
Texts cells_of(const Results& tasks, const Texts& options) {
  const std::string text =
      sheets_text(pivot_sheets(pivoted(tasks, options), true, SIZE_MAX), "markdown", {});
  Texts lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("| ") || line.starts_with("| --")) continue;
    Texts cells;
    for (const std::string_view cell : split(line.substr(1, line.size() - 2), '|'))
      cells.emplace_back(trim(cell));
    lines.push_back(join(cells, "|"));
  }
  return lines;
}

Results square() {
  return tasks_with({{"m=a d=x", 1}, {"m=a d=y", 2}, {"m=b d=x", 4}, {"m=b d=y", 3}});
}

TEST(Pivot, BoldIsTheBestOfAColumnARowOrTheTable) {
  EXPECT_THAT(cells_of(square(), {"pivot=d"}), ElementsAre("m|x|y", "a|**1**|**2**", "b|4|3"));
  EXPECT_THAT(cells_of(square(), {"pivot=d", "bold=row"}),
              ElementsAre("m|x|y", "a|**1**|2", "b|4|**3**"));
  EXPECT_THAT(cells_of(square(), {"pivot=d", "bold=table", "goal=loss=max"}),
              ElementsAre("m|x|y", "a|1|2", "b|**4**|3"));
  EXPECT_THAT(cells_of(square(), {"pivot=d", "bold=none"}), ElementsAre("m|x|y", "a|1|2", "b|4|3"));
}

TEST(Pivot, CellsThatReadTheSameTie) {
  const Results tasks = tasks_with({{"n=1", 0.31}, {"n=2", 0.34}, {"n=3", 0.4}, {"n=4", NAN}});
  EXPECT_THAT(cells_of(tasks, {"pivot=n", "decimals=1"}),
              ElementsAre("n=1|n=2|n=3|n=4", "**0.3**|**0.3**|0.4|nan"));
  EXPECT_EQ(cells_of(tasks, {"pivot=n"}).back(), "**0.31**|0.34|0.40|nan");
  EXPECT_EQ(cells_of(tasks, {"pivot=n", "decimals=0"}).back(), "0|0|0|nan");
}

TEST(Pivot, ACellSaysWhatItLacks) {
  Results tasks = tasks_with(
      {{"m=a d=x seed=0", 5}, {"m=a d=x seed=1", 7}, {"m=a d=y seed=0", 6}, {"m=b d=y seed=0", 8}});
  add_task(tasks, "m=a d=y seed=1", 0, State::kFailed);
  add_task(tasks, "m=b d=x seed=0", 1).is_stale = true;
  add_task(tasks, "m=b d=x seed=1", 0, State::kPending);
  add_task(tasks, "m=b d=y seed=1", 0).is_stale = true;
  add_task(tasks, "m=c d=x seed=0", 0, State::kFailed);
  EXPECT_THAT(cells_of(tasks, {"pivot=d", "decimals=1"}),
              ElementsAre("m|x|y", "a|6.0 ± 1.4|**6.0** (n=1, 1 failed)",
                          "b|1.0 (n=1, 1 missing, stale)|8.0 (n=1, 1 stale)", "c|- (1 failed)|-"));
}

TEST(Pivot, ACellSaysThatItsTasksRanDifferentCode) {
  Results tasks =
      tasks_with({{"d=x seed=0", 1}, {"d=x seed=1", 1}, {"d=y seed=0", 1}, {"d=y seed=1", 1}});
  tasks.code = tasks.column_for("code", ResultColumn::Source::kMuster);
  for (ResultRow& row : tasks.rows) row.set(*tasks.code, std::string("new"));
  tasks.rows[0].set(*tasks.code, std::string("old"));
  EXPECT_EQ(cells_of(tasks, {"pivot=d"}).back(), "1 ± 0 (mixed code)|1 ± 0");
}

Results tuned() {
  return tasks_with({{"m=a d=x lr=1 seed=0", 0},
                     {"m=a d=x lr=1 seed=1", 8},
                     {"m=a d=x lr=2 seed=0", 3},
                     {"m=a d=x lr=2 seed=1", 3},
                     {"m=a d=y lr=1 seed=0", 1},
                     {"m=a d=y lr=1 seed=1", 1},
                     {"m=a d=y lr=2 seed=0", 5},
                     {"m=a d=y lr=2 seed=1", 5}});
}

TEST(Pivot, SettingsAreAveragedOnlyByRequestAndThenItSaysSo) {
  EXPECT_EQ(pivoted(tuned(), {"pivot=d"}).tables.at(0).lines.size(), 2);
  EXPECT_THAT(pivoted(tuned(), {"pivot=d"}).tables.at(0).averaged, ElementsAre());
  const Pivot pivot = pivoted(tuned(), {"pivot=d", "group-by=m"});
  for (const char* format : {"table", "markdown", "latex"})
    EXPECT_THAT(sheets_text(pivot_sheets(pivot, true, SIZE_MAX), format, {}),
                HasSubstr("averages over lr"));
}

TEST(Pivot, BestChoosesEachCellsSettingByItsMean) {
  EXPECT_THAT(cells_of(tuned(), {"pivot=d", "best=loss", "per=m", "decimals=0"}),
              ElementsAre("m|loss: x|loss: y|lr: x|lr: y", "a|3 ± 0|**1 ± 0**|2|1"));
}

TEST(Pivot, SortOrdersRowsAndColumns) {
  EXPECT_THAT(cells_of(square(), {"pivot=d", "sort=-d,-loss", "bold=none"}),
              ElementsAre("m|y|x", "b|3|4", "a|2|1"));
}

TEST(Pivot, AParameterThatGoesWithThePivotIsNamedAndGetsNoRows) {
  const Results tasks = tasks_with({{"m=a lr=1", 1}, {"m=b lr=2", 2}});
  EXPECT_THAT(cells_of(tasks, {"pivot=m"}), ElementsAre("a|b", "**1**|2"));
  EXPECT_THAT(pivoted(tasks, {"pivot=m"}).notes, ElementsAre(HasSubstr("differ in lr")));
}

TEST(Pivot, MergedRunsShareACellOnlyIfTheirConstantsAgree) {
  const auto both = [](const std::string& epochs) {
    return joined({{"A", tasks_with({{"d=x seed=0 _out=s0 _epochs=1", 1},
                                     {"d=x seed=1 _out=s1 _epochs=1", 1}})},
                   {"B", tasks_with({{"d=x seed=2 _out=s2 _epochs=" + epochs, 4}})}});
  };
  const Texts merging = {"pivot=d", "merge-runs=true", "bold=none", "decimals=0"};
  EXPECT_THAT(cells_of(both("1"), merging), ElementsAre("x", "2 ± 2"));
  EXPECT_THAT(cells_of(both("2"), merging), ElementsAre("epochs|x", "1|1 ± 0", "2|4 (n=1)"));
  EXPECT_THAT(cells_of(both("1"), {"pivot=d", "bold=none"}),
              ElementsAre("muster.run|x", "A|1 ± 0", "B|4 (n=1)"));
}

TEST(Pivot, AWideTableIsSplitAndLosesNoColumn) {
  Results tasks;
  for (int n = 10; n < 30; ++n) add_task(tasks, fmt::format("n={}", n), n);
  const std::string text =
      sheets_text(pivot_sheets(pivoted(tasks, {"pivot=n"}), true, 40), "table", {});
  EXPECT_TRUE(fits_width(text, 40)) << text;
  for (int n = 10; n < 30; ++n) EXPECT_THAT(text, HasSubstr(fmt::format("n={}", n)));
  EXPECT_THAT(text, Not(HasSubstr(" \n")));
}

TEST(Pivot, TooManyValuesAreRefused) {
  Results tasks;
  for (int n = 0; n < 51; ++n) add_task(tasks, fmt::format("n={}", n), n);
  EXPECT_THAT([&] { pivoted(tasks, {"pivot=n"}); },
              testing::ThrowsMessage<UsageError>(HasSubstr("51 values")));
}

}  // namespace
}  // namespace muster

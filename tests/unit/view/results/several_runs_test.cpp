#include "view/results/several_runs.h"

#include <gmock/gmock.h>

#include "base/errors.h"
#include "view/results/columns.h"
#include "view/results/made_results.h"
#include "view/results/view.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Results shown(Results tasks, const Texts& options) {
  complete_columns(tasks, given(options));
  return view_of(std::move(tasks), given(options)).results;
}

Results one_task(double loss, const Texts& options) {
  Results tasks = tasks_with({{"lr=1", loss}});
  complete_columns(tasks, given(options));
  return tasks;
}

TEST(SeveralRuns, ANameHasAsMuchOfThePathAsItTakes) {
  EXPECT_THAT(run_names({"/p/a/runs/c", "/p/b/runs/c", "/p/b/runs/c@2", "/runs/c"}),
              ElementsAre("a/runs/c", "b/runs/c", "c@2", "/runs/c"));
}

TEST(SeveralRuns, GroupsKeepRunsApartUnlessTheyAreMerged) {
  const Results both = joined({{"new", one_task(1, {})}, {"base", one_task(3, {})}});
  EXPECT_THAT(texts_of(shown(both, {"group-by=lr"}), "muster.run"), ElementsAre("new", "base"));
  EXPECT_THAT(texts_of(shown(both, {"group-by=lr", "merge-runs=true"}), "loss"), ElementsAre("2"));
}

TEST(SeveralRuns, OneRunsParameterIsNotAnothersMetricOrMustersColumn) {
  Results other;
  other.steps = {"main"};
  other.rows.push_back({0, State::kDone, {1.0}});
  other.rows[0].set(other.column_for("loss", ResultColumn::Source::kParam), std::string("hinge"));
  other.rows[0].set(other.column_for("id", ResultColumn::Source::kParam), std::string("x"));
  const Results both = joined({{"A", one_task(1, {})}, {"B", other}});
  EXPECT_THAT(texts_of(both, "loss"), ElementsAre("", "hinge"));
  EXPECT_THAT(texts_of(both, "logged.loss"), ElementsAre("1", ""));
  EXPECT_THAT(texts_of(both, "id"), ElementsAre("", "x"));
  EXPECT_THAT(texts_of(both, "muster.id"), ElementsAre("1", "1"));
}

TEST(SeveralRuns, DifferentUnitsAreNeitherRankedNorMerged) {
  const Results both =
      joined({{"A", one_task(2, {"unit=loss=s"})}, {"B", one_task(900, {"unit=loss=ms"})}});
  EXPECT_THAT(disagreements(both), ElementsAre(HasSubstr("s in A, ms in B")));
  EXPECT_THROW(require_same_units(both), UsageError);
  for (const char* grouping : {"group-by=", "group-by=lr"}) {
    EXPECT_THAT(
        [&] {
          shown(both, {"best=loss", "goal=loss=min", grouping});
        },
        ThrowsMessage<UsageError>(HasSubstr("unit")));
  }
  EXPECT_THAT(texts_of(shown(both, {"best=loss", "unit=loss=s"}), "loss"), ElementsAre("2"));
}

TEST(SeveralRuns, DifferentGoalsNeedTheUsersWord) {
  const Results both = joined({{"A", one_task(1, {})}, {"B", one_task(2, {"goal=loss=max"})}});
  EXPECT_THAT([&] { shown(both, {"best=loss"}); },
              ThrowsMessage<UsageError>(HasSubstr("min in A, max in B")));
  EXPECT_THAT(texts_of(shown(both, {"best=loss", "goal=loss=max"}), "muster.run"),
              ElementsAre("B"));
}

TEST(SeveralRuns, ASearchCompetesByItsBestTrialAndAGridByItsBestTask) {
  Results search = tasks_with({{"seed=0 _muster.trial=1", 1}, {"seed=1 _muster.trial=1", 5}});
  search.searched_metrics = {"loss"};
  for (ResultRow& row : search.rows) row.trial_value = 3;
  EXPECT_THAT(
      texts_of(shown(joined({{"S", search}, {"G", one_task(2, {})}}), {"best=loss"}), "muster.run"),
      ElementsAre("G"));
  EXPECT_THAT(
      texts_of(shown(joined({{"G", one_task(4, {})}, {"S", search}}), {"best=loss"}), "muster.run"),
      ElementsAre("S", "S"));
}

TEST(SeveralRuns, OnlyDefaultsThatAllShareShapeTheTable) {
  EXPECT_THAT(shared_defaults({{"sort=a", "group-by=b", "derive=c=1"},
                               {"sort=a", "group-by=b", "group-by=d", "derive=c=1"}}),
              ElementsAre("sort=a"));
}

}  // namespace
}  // namespace muster

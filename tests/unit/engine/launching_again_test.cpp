// What a later launch keeps, and what it runs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "engine/scene.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string pipeline(const std::string& values, const std::string& train = "work s=1") {
  return fmt::format(R"(
params: {{n: [{}]}}
steps:
  train: {{run: "{}"}}
  test: {{run: work s=1, needs: train}})",
                     values, train);
}

// Gives the tasks that it starts.
std::vector<TaskId> launch_again(Scene& scene) {
  const size_t before = scene.site.attempts.size();
  scene.launch();
  std::vector<TaskId> started;
  for (size_t i = before; i < scene.site.attempts.size(); ++i)
    started.push_back(scene.site.attempts[i].order.task);
  return started;
}

TEST(LaunchingAgain, AFinishedRunStartsNothing) {
  Scene scene(pipeline("1, 2"));
  scene.launch();
  EXPECT_THAT(launch_again(scene), IsEmpty());
}

TEST(LaunchingAgain, ANewValueRunsItsTasksAndTheFanInAndNoMore) {
  const std::string gather = "\n  gather: {run: work, over: [], needs: test}";
  Scene scene(pipeline("1, 2") + gather);
  scene.launch();
  scene.write(pipeline("0, 1, 2") + gather);
  EXPECT_THAT(launch_again(scene), ElementsAre(6, 7, 5));
  EXPECT_THAT(launch_again(scene), IsEmpty());
}

// Gives each task's parameters, with a '+' for those that the second campaign starts.
std::string after_edit(const std::string& before, const std::string& after) {
  Scene scene(before + "\nrun: work");
  scene.launch();
  const std::vector<TaskRecord> earlier = scene.tasks();
  scene.write(after + "\nrun: work");
  const std::vector<TaskId> started = launch_again(scene);
  std::vector<std::string> words;
  for (const TaskRecord& task : scene.tasks()) {
    EXPECT_TRUE(task.id > earlier.size() || task.folder == earlier[task.id - 1].folder);
    std::string& word = words.emplace_back(std::ranges::count(started, task.id) > 0 ? "+" : "");
    for (const std::string_view name : {"n", "m", "wd", "repeat"}) {
      if (const auto param = task.params.find(name)) word += fmt::format("{}{}", name, param->text);
    }
  }
  return join(words, " ");
}

TEST(LaunchingAgain, ATaskIsKnownAgainByTheTextOfItsVariedParameters) {
  EXPECT_EQ(after_edit("params: {n: [1, 2], m: [a, b], d: '{{n * 2}}'}",
                       "params: {e: '{{m}}', m: [b, a], n: [2, 1], d: '{{n * 3}}'}"),
            "n1ma n1mb n2ma n2mb");
  EXPECT_EQ(after_edit("params: {n: [0.1]}", "params: {n: ['0.1', 1e-1]}"), "n0.1 +n1e-1");
  EXPECT_EQ(after_edit("params: {n: 1}", "params: {n: [1, 2]}"), "n1 +n2");
}

TEST(LaunchingAgain, ANewParameterKeepsTheTasksThatHadOneOfItsValues) {
  EXPECT_EQ(
      after_edit("params: {n: [1, 2]}", "params: {n: [1, 2], wd: {values: [0, 0.1], was: 0}}"),
      "n1wd0 n2wd0 +n1wd0.1 +n2wd0.1");
  EXPECT_EQ(after_edit("params: {n: [1]}", "params: {n: [1]}\nrepeats: 3"),
            "n1repeat0 +n1repeat1 +n1repeat2");
}

TEST(LaunchingAgain, AFailedTaskGetsItsRetriesAnew) {
  Scene scene("retries: 1\nrun: work fails=9");
  EXPECT_THAT(launch_again(scene), ElementsAre(1, 1));
  EXPECT_THAT(launch_again(scene), ElementsAre(1, 1));
}

TEST(LaunchingAgain, AValueThatIsTakenOutAndPutBackIsNotRunTwice) {
  Scene scene(pipeline("1, 2"));
  scene.launch();
  scene.write(pipeline("1"));
  EXPECT_THAT(launch_again(scene), IsEmpty());
  EXPECT_THAT(scene.messages,
              HasSubstr("2 tasks of this run are no longer in the campaign (2 done)"));
  scene.write(pipeline("1, 2"));
  EXPECT_THAT(launch_again(scene), IsEmpty());
}

TEST(LaunchingAgain, AFailedTaskRunsAgainWithThoseThatItSkipped) {
  Scene scene(pipeline("0, 1", "work s=1 fails={{n}}"));
  scene.launch();
  EXPECT_THAT(launch_again(scene), ElementsAre(2, 4));
  EXPECT_EQ(scene.states(), "done done done done");
}

TEST(LaunchingAgain, AChangedCommandMakesTasksStaleAndRunsThemOnlyOnRequest) {
  Scene scene(pipeline("1"));
  scene.launch();
  scene.write(pipeline("1", "work s=2"));
  EXPECT_THAT(launch_again(scene), IsEmpty());
  EXPECT_TRUE(std::ranges::all_of(scene.tasks(), &TaskRecord::is_stale));

  scene.options.redo = Redo::kChanged;
  EXPECT_THAT(launch_again(scene), ElementsAre(1, 2));
  EXPECT_TRUE(std::ranges::none_of(scene.tasks(), &TaskRecord::is_stale));
  EXPECT_THAT(launch_again(scene), IsEmpty());
}

TEST(LaunchingAgain, OtherResourcesMakeNothingStale) {
  Scene scene(pipeline("1"));
  scene.launch();
  scene.write(pipeline("1") + "\ncpus: 2\ntime: 1h\nretries: 3");
  scene.options.redo = Redo::kChanged;
  EXPECT_THAT(launch_again(scene), IsEmpty());
}

TEST(LaunchingAgain, RedoingOneTaskOutdatesOnlyThoseThatNeedIt) {
  Scene scene(pipeline("1, 2"));
  scene.launch();
  scene.options.redo = Redo::kAll;
  scene.options.selection = Selection({.ids = {"2"}});
  EXPECT_THAT(launch_again(scene), ElementsAre(2));
  EXPECT_EQ(scene.states(), "done done done pending");
}

TEST(LaunchingAgain, ACorrectedPatternReadsTheOldLogs) {
  Scene scene("run: work s=1 prints=7\nmetrics: {loss: 'lss (\\S+)'}");
  scene.launch();
  scene.write("run: work s=1 prints=7\nmetrics: {loss: 'loss (\\S+)'}");
  EXPECT_THAT(launch_again(scene), IsEmpty());
  EXPECT_EQ(scene.tasks()[0].metrics.value_or(MetricValues()).find("loss"), 7);
}

}  // namespace
}  // namespace muster

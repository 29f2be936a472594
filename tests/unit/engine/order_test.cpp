// What the engine makes of how long tasks have taken.
#include <gtest/gtest.h>

#include "engine/scene.h"

namespace muster {
namespace {

TEST(Order, OnceASizeIsSeenToMatterTheLargestTasksGoFirst) {
  Scene scene("params: {s: [10, 20, 30, 40, 80], seed: [1, 2]}\ncpus: 2\nrun: work s={{s}}");
  scene.launch();
  EXPECT_EQ(scene.starts(), "1@0 2@0 3@10 4@10 9@30 10@30 7@110 8@110 5@150 6@150");
}

TEST(Order, ALaterLaunchKnowsTheTimesFromItsStart) {
  Scene scene("params: {s: [10, 20, 90, 30]}\ncpus: 2\nrun: work s={{s}}");
  scene.launch();
  scene.site.attempts.clear();
  os::remove_tree(scene.folder().path());
  scene.launch();
  EXPECT_EQ(scene.site.attempts.at(0).order.task, 3);
  EXPECT_EQ(scene.site.attempts.at(1).order.task, 4);
}

TEST(Order, AndSoDoesOneOfTheSameRunWithoutTheCache) {
  Scene scene("params: {s: [10, 20, 90, 30]}\ncpus: 2\nrun: work s={{s}}");
  scene.launch();
  scene.site.attempts.clear();
  os::remove_tree(os::variable("XDG_CACHE_HOME").value());
  scene.options.redo = Redo::kAll;
  scene.launch();
  EXPECT_EQ(scene.site.attempts.at(0).order.task, 3);
}

TEST(Order, TheEndThatIsExpectedGoesByTheSizesOfWhatIsLeft) {
  Scene scene("params: {s: [10, 20, 40, 80]}\ncpus: 4\nrun: work s={{s}}");
  std::optional<Duration> left;
  scene.site.after(fake::seconds(35),
                   [&] { left = scene.folder().expected_end().value() - os::wall_clock(); });
  scene.launch();
  EXPECT_NEAR(to_seconds(left.value()), 115, 2);
  EXPECT_EQ(scene.folder().expected_end(), std::nullopt);
}

TEST(VeryManyTasks, ACrashWhileTheyAreStoredLosesNoneAndChangesNoId) {
  Scene scene("params: {i: {range: 5000}}\ncpus: 4\nrun: work s=1 i={{i}}");
  ASSERT_TRUE(scene.crash_at_write(6000));
  EXPECT_EQ(scene.tasks().size(), 2000);
  EXPECT_EQ(scene.site.attempts.size(), 1);
  EXPECT_EQ(StoreReader::open(scene.folder()).unstored_tasks(), 3000);

  scene.interrupt_after(1.5);
  scene.launch();
  const std::vector<TaskRecord> tasks = scene.tasks();
  ASSERT_EQ(tasks.size(), 5000);
  EXPECT_EQ(tasks.back().params.find("i").value().text, "4999");
  EXPECT_EQ(scene.starts(), "1@0 2@1");
  EXPECT_EQ(StoreReader::open(scene.folder()).unstored_tasks(), 0);
}

}  // namespace
}  // namespace muster

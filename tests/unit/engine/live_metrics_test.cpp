#include "engine/read/live_metrics.h"

#include <gmock/gmock.h>

#include "os/events.h"
#include "os/file.h"
#include "scratch_folder.h"

namespace muster {
namespace {

class LiveMetricsTest : public testing::Test {
 protected:
  void print(const std::string& text) { os::write_file(folder_.path() + "/stdout.log", text); }

  std::optional<double> loss_of(TaskId id, State state) {
    TaskRecord task{.id = id};
    task.progress.state = state;
    const auto values = metrics_.of(task, plan_, folder_.path());
    return values ? values->find("loss") : std::nullopt;
  }

  ScratchFolder folder_;
  std::shared_ptr<const MetricPlan> plan_ =
      MetricPlans().plan_for({{.name = "loss", .pattern = "loss=(.+)"}});
  LiveMetrics metrics_{1};
};

TEST_F(LiveMetricsTest, ATaskThatHasEndedHasNoValueUntilThereIsTimeToReadItsLog) {
  print("loss=3\n");
  EXPECT_EQ(loss_of(1, State::kRunning), 3);
  print("loss=3\nloss=2");
  metrics_.begin_look(Instant::min());
  EXPECT_EQ(loss_of(1, State::kDone), std::nullopt);
  EXPECT_EQ(metrics_.unread(), 1);
  metrics_.begin_look(Instant::max());
  EXPECT_EQ(loss_of(1, State::kDone), 2);
  metrics_.begin_look(Instant::min());
  EXPECT_EQ(loss_of(1, State::kDone), 2);
  EXPECT_EQ(metrics_.unread(), 0);
}

TEST_F(LiveMetricsTest, RunningTasksWithoutAReaderTakeTurns) {
  print("loss=3\n");
  EXPECT_EQ(loss_of(1, State::kRunning), 3);
  EXPECT_EQ(loss_of(2, State::kRunning), 3);
  metrics_.begin_look(Instant::max());
  EXPECT_EQ(loss_of(2, State::kRunning), 3);

  print("loss=3\nloss=2\n");
  metrics_.begin_look(Instant::min());
  EXPECT_EQ(loss_of(1, State::kRunning), 2);
  EXPECT_EQ(loss_of(2, State::kRunning), 3);
  EXPECT_EQ(loss_of(3, State::kRunning), std::nullopt);
  metrics_.begin_look(Instant::max());
  EXPECT_EQ(loss_of(2, State::kRunning), 2);
  EXPECT_EQ(loss_of(3, State::kRunning), 2);
}

}  // namespace
}  // namespace muster

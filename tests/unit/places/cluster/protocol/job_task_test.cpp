#include "places/cluster/protocol/job_task.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

TEST(JobTask, OneThatIsCutShortIsNeverBelieved) {
  const std::string text = encode(JobTask{.orders = {{.command = {.argv = {"rm", "-r", "a/b"}}}}});
  EXPECT_THAT(decode_job_tasks(text).at(0).order().command.argv,
              testing::ElementsAre("rm", "-r", "a/b"));
  for (size_t length = 0; length < text.size(); ++length)
    EXPECT_TRUE(decode_job_tasks(text.substr(0, length)).empty()) << length;
}

}  // namespace
}  // namespace muster

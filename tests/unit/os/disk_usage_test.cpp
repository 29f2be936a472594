#include "os/disk_usage.h"

#include <gmock/gmock.h>

#include "scratch_folder.h"

namespace muster::os {
namespace {

TEST(DiskUsage, CountsHardLinksOnceAndFollowsNoLink) {
  const ScratchFolder run;
  const ScratchFolder outside;
  write_file(run.path() + "/model", std::string(1 << 20, 'm'));
  write_file(outside.path() + "/data", std::string(1 << 20, 'd'));
  const Bytes alone = disk_usage(run.path());
  EXPECT_GT(alone, Bytes());

  std::filesystem::create_hard_link(run.path() + "/model", run.path() + "/same");
  std::filesystem::create_directory_symlink(outside.path(), run.path() + "/data");
  EXPECT_LT(disk_usage(run.path()), alone + Bytes{64 << 10});
}

TEST(DiskUsage, GoesByBlocksAndNotByLength) {
  const ScratchFolder run;
  write_file(run.path() + "/sparse", "");
  std::filesystem::resize_file(run.path() + "/sparse", 1 << 30);
  EXPECT_LT(disk_usage(run.path()), 1_MiB);
  EXPECT_EQ(disk_usage(run.path() + "/absent"), Bytes());
}

TEST(DiskUsage, WalkGivesAFolderJustBeforeItsContent) {
  const ScratchFolder run;
  make_folders(run.path() + "/a/b");
  write_file(run.path() + "/a/b/c", "");
  std::vector<std::string> paths;
  walk_tree(run.path(), [&](const TreeEntry& entry) { paths.push_back(entry.path); });
  EXPECT_THAT(paths, testing::ElementsAre("a", "a/b", "a/b/c"));
}

}  // namespace
}  // namespace muster::os

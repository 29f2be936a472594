// What happens between a survey and the removal.
#include "engine/clean/remover.h"

#include <gmock/gmock.h>

#include "os/path.h"
#include "scratch_folder.h"
#include "store/cleaned.h"
#include "store/store.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Removing : public testing::Test {
 protected:
  Removing() {
    run_.create();
    launch_at(kBegan);
    write("train/1/out/model");
    removals_.push_back({.folder = "train/1", .inode = os::inode_of(at("train/1")), .task = 1});
    os::walk_tree(run_.path(), [&](const os::TreeEntry& entry) {
      if (entry.path.starts_with("train/1/")) removals_[0].entries.push_back(entry);
    });
  }

  std::string at(const std::string& path) const { return os::join_path(run_.path(), path); }
  void write(const std::string& path) const {
    os::make_folders(os::parent_of(at(path)));
    os::write_file(at(path), "weights");
  }
  void launch_at(Timestamp began) const {
    const RunLock lock = RunLock::take(run_);
    Store store(run_, lock);
    store.save_run({.name = "c", .began = began});
    store.commit();
  }
  std::optional<Removed> remove() const { return remove_listed(run_, kBegan, removals_); }

  static constexpr Timestamp kBegan{std::chrono::seconds(100)};
  ScratchFolder scratch_;
  RunFolder run_{scratch_.path() + "/run"};
  std::vector<Removal> removals_;
};

TEST_F(Removing, LeavesAMarkThatNamesWhatHasGone) {
  EXPECT_EQ(remove().value_or(Removed()).files, 1);
  EXPECT_FALSE(os::exists(at("train/1/out")));
  const Cleaning cleaning = read_cleaning(at("train/1")).value_or(Cleaning());
  EXPECT_THAT(cleaning.names, ElementsAre("out"));
  EXPECT_FALSE(cleaning.lacks_names);
}

TEST_F(Removing, GivesWayToALaunchThatTheSurveyHasNotSeen) {
  launch_at(kBegan + std::chrono::seconds(1));
  EXPECT_FALSE(remove());
  EXPECT_TRUE(os::exists(at("train/1/out/model")));
  EXPECT_FALSE(read_cleaning(at("train/1")));
}

TEST_F(Removing, DoesNotFollowALinkThatHasTakenAFoldersPlace) {
  os::rename_path(at("train/1/out"), at("../outside"));
  std::filesystem::create_directory_symlink(at("../outside"), at("train/1/out"));
  EXPECT_THAT(remove().value_or(Removed()).problems, testing::Contains(HasSubstr("a link")));
  EXPECT_TRUE(os::exists(at("../outside/model")));
}

TEST_F(Removing, LeavesTheNewFolderOfATaskThatIsRedone) {
  os::rename_path(at("train/1"), at("moved"));
  write("train/1/out/model");
  EXPECT_EQ(remove().value_or(Removed{.files = -1}).files, 0);
  EXPECT_TRUE(os::exists(at("train/1/out/model")));
  EXPECT_FALSE(read_cleaning(at("train/1")));
}

TEST_F(Removing, LeavesAFileThatIsNewOrHasBeenWrittenSince) {
  os::set_modified(at("train/1/out/model"), 1);
  write("train/1/out/new");
  EXPECT_THAT(remove().value_or(Removed()).problems, ElementsAre(HasSubstr("has changed")));
  EXPECT_TRUE(os::exists(at("train/1/out/model")));
  EXPECT_TRUE(os::exists(at("train/1/out/new")));
}

TEST_F(Removing, TakesNothingWhereItCannotLeaveAMark) {
  write("../precious");
  std::filesystem::create_symlink(at("../precious"), at("train/1/.cleaned"));
  EXPECT_THAT(remove().value_or(Removed()).problems, ElementsAre(HasSubstr(".cleaned")));
  EXPECT_TRUE(os::exists(at("train/1/out/model")));
  EXPECT_EQ(os::read_file(at("../precious")), "weights");
}

}  // namespace
}  // namespace muster

#include "store/run_index.h"

#include <sys/stat.h>

#include <cstdlib>
#include <thread>

#include <gmock/gmock.h>

#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/process.h"
#include "os/scratch_folder.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class RunIndex : public testing::Test {
 protected:
  RunIndex() {
    ::unsetenv("XDG_STATE_HOME");
    ::setenv("HOME", scratch_.file("home").c_str(), 1);
    os::make_folders(scratch_.file("home"));
  }
  ~RunIndex() override { ::setenv("HOME", real_home_.c_str(), 1); }

  RunFolder launch(const std::string& name) {
    RunFolder run(scratch_.file(name));
    run.create();
    register_run(run);
    return run;
  }

  static std::vector<std::string> names() {
    std::vector<std::string> all;
    for (const RunFolder& run : known_runs()) all.emplace_back(os::name_of(run.path()));
    return all;
  }

  std::string real_home_ = os::variable("HOME").value_or("");
  os::ScratchFolder scratch_{"/tmp/muster-test-"};
  std::string index_ = scratch_.file("home/.local/state/muster/runs");
};

TEST_F(RunIndex, HasEachRunOnceWhateverItsName) {
  for (const char* name : {"b", "a\n\xff", "b"}) launch(name);
  EXPECT_THAT(names(), ElementsAre("a\n\xff", "b"));
}

TEST_F(RunIndex, LeavesOutARunOnlyWhileItIsAway) {
  const RunFolder run = launch("a");
  os::rename_path(run.path(), scratch_.file("away"));
  EXPECT_THAT(names(), IsEmpty());
  os::rename_path(scratch_.file("away"), run.path());
  EXPECT_THAT(names(), ElementsAre("a"));
}

TEST_F(RunIndex, LosesNoneOfManyLaunchesAtOnce) {
  std::vector<std::jthread> launches;
  launches.reserve(20);
  for (int n = 0; n < 20; ++n) launches.emplace_back([this, n] { launch(std::to_string(n)); });
  launches.clear();
  EXPECT_EQ(names().size(), 20);
}

TEST_F(RunIndex, ATornEntryIsNotBelievedAndTheNextLaunchMendsIt) {
  const RunFolder run = launch("ab");
  RunFolder(scratch_.file("a")).create();
  os::write_file(os::join_path(index_, os::list_folder(index_).at(0)),
                 run.path().substr(0, run.path().size() - 1));
  EXPECT_THAT(names(), IsEmpty());
  register_run(run);
  EXPECT_THAT(names(), ElementsAre("ab"));
}

TEST_F(RunIndex, IsPrivate) {
  launch("a");
  struct stat status {};
  ASSERT_EQ(::stat(index_.c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0700);
  ::chmod(index_.c_str(), 0777);
  EXPECT_THAT(names(), IsEmpty());
}

TEST_F(RunIndex, MakesNoHomeAndDoesWithoutOne) {
  os::remove_tree(scratch_.file("home"));
  launch("a");
  EXPECT_FALSE(os::exists(scratch_.file("home")));
  ::setenv("XDG_STATE_HOME", "/dev/null/state", 1);
  launch("b");
  EXPECT_THAT(names(), IsEmpty());
}

}  // namespace
}  // namespace muster

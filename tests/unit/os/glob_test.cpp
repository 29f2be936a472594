#include "os/glob.h"

#include <gmock/gmock.h>

#include "os/file.h"
#include "scratch_folder.h"

namespace muster::os {
namespace {

std::string repeated(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

TEST(Glob, APatternLongerThanAnyPathMatchesNothing) {
  const ScratchFolder folder;
  EXPECT_THAT(glob(folder.path(), repeated("a/", 200'000) + "*"), testing::IsEmpty());
}

TEST(Glob, AnyDepthManyTimesOverIsAnyDepth) {
  const ScratchFolder folder;
  const std::string deep = repeated("a/", 20);
  make_folders(folder.path() + "/" + deep);
  write_file(folder.path() + "/" + deep + "x", "");
  EXPECT_THAT(glob(folder.path(), repeated("**/", 20) + "x"), testing::ElementsAre(deep + "x"));
}

}  // namespace
}  // namespace muster::os

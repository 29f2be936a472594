#include "view/progress/log_tail.h"

#include <fcntl.h>

#include <gtest/gtest.h>

#include "os/file.h"
#include "scratch_folder.h"

namespace muster {
namespace {

std::string tail(const std::string& log, int64_t lines) {
  const ScratchFolder folder;
  os::write_file(folder.path() + "/log", log);
  const os::Fd file = os::open_file(folder.path() + "/log", O_RDONLY);
  std::string text;
  for (const LogRange& range : last_lines_of(file.get(), std::ssize(log), lines))
    text += log.substr(range.begin, range.end - range.begin);
  return text;
}

TEST(LogTail, PlainLinesAreAsTailGivesThem) {
  EXPECT_EQ(tail("a\nb\nc\n", 2), "b\nc\n");
  EXPECT_EQ(tail("a\n\nc", 2), "\nc");
  EXPECT_EQ(tail("a\r\nb\r\n", 9), "a\r\nb\r\n");
  EXPECT_EQ(tail("a\n", 0), "");
  EXPECT_EQ(tail("", 3), "");
}

TEST(LogTail, OnlyTheLastDrawingOfEachLineIsKept) {
  EXPECT_EQ(tail("start\n\r1%\r100%\nloss 3\n\r1%\r2%", 3), "100%\nloss 3\n2%");
  EXPECT_EQ(tail("1%\r2%\r", 3), "2%\r");
}

TEST(LogTail, LinesBeforeALongBarAreFound) {
  std::string log = "first\nsecond\n";
  for (int step = 0; step < 50'000; ++step) log += "\rstep " + std::to_string(step);
  EXPECT_EQ(tail(log, 1), "step 49999");
  EXPECT_EQ(tail(log, 2), "second\nstep 49999");
}

}  // namespace
}  // namespace muster

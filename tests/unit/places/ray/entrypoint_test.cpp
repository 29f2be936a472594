#include "places/ray/entrypoint.h"

#include <algorithm>

#include <gmock/gmock.h>

#include "os/call.h"
#include "os/file.h"
#include "os/scratch_folder.h"

namespace muster::ray {
namespace {

using testing::HasSubstr;

TEST(RayEntrypoint, SaysWhyItCannotGoOn) {
  const os::ScratchFolder scratch(testing::TempDir() + "it's a run ");
  Submission submission;
  submission.run_dir = scratch.path();
  submission.name = "r1-1";
  submission.program = scratch.path() + "/muster";
  const auto output = [&] {
    const std::vector<std::string> words = submit_arguments(submission, 7);
    return os::call({.argv = {std::ranges::find(words, "sh"), words.end()}}).out;
  };
  os::make_folders(submission.folder());
  EXPECT_THAT(output(), HasSubstr("may not read and write the run folder"));

  os::write_file(submission.folder() + "/environment", "");
  os::write_file(submission.folder() + "/job.sh", "echo job $1");
  os::write_with_mode(submission.program, "#!/bin/sh\necho no libfmt >&2; exit 127", 0755);
  EXPECT_THAT(output(), HasSubstr("cannot run Muster: no libfmt"));

  os::write_with_mode(submission.program, "#!/bin/sh\n", 0755);
  EXPECT_EQ(output(), "job 7\n");
}

}  // namespace
}  // namespace muster::ray

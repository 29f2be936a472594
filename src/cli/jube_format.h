// What `muster run` does for a JUBE definition besides launching it.
#pragma once

#include <memory>
#include <vector>

#include "cli/formats.h"

namespace muster::cli {

struct SourceLaunch {
  std::unique_ptr<TaskSource> source;
  LaunchOptions options;
};

// A file may hold several benchmarks, and each has a run of its own.
std::vector<SourceLaunch> read_jube_launches(const Reading& reading, Diagnostics& diagnostics);

struct JubeConclusion {
  std::string tables;
  bool lacks_workpackages = false;  // A mistake, which has been shown, kept some from being made.
};

// Analyses, after a launch of one of those.
JubeConclusion conclude_jube_launch(TaskSource& source);

}  // namespace muster::cli

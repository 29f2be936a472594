// A command takes the words after its name, and gives the exit status or throws.
#pragma once

#include <string_view>

#include "cli/common/arguments.h"

namespace muster::cli {

enum class Exit {
  kSuccess = 0,
  kTaskFailed = 1,
  kBadInput = 2,  // Nothing has run.
  kCannotGoOn = 3,
  kInterrupted = 130,
};

struct Subcommand {
  std::string_view name;
  Exit (*run)(const Words& words);
  std::string_view summary;      // None for those that only Muster itself runs.
  bool prints_own_help = false;  // In place of throwing HelpRequest.
  // For a starter: loads, before each fork, what all of its forks need. Must not throw.
  void (*prepare_start)(const Words& words) = nullptr;
};

}  // namespace muster::cli

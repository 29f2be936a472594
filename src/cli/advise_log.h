// `muster advise` on a log that another tool wrote, or that `muster profile` saved.
#pragma once

#include <optional>
#include <string>

#include "cli/commands.h"

namespace muster::cli {

// The flags of the same names, as they were typed.
struct LogOptions {
  bool json = false;
  std::optional<std::string> rules, columns, devices, output;
};

// Throws UsageError for a bad option, and for a log that cannot be read.
Exit advise_log(const std::string& path, const LogOptions& options);

}  // namespace muster::cli

// The kinds of file that `muster run` reads, told apart by their content.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/defaults.h"
#include "engine/plan/plan.h"

namespace muster::cli {

// A flag of `muster run` that means something for one format only. It may be repeated.
struct FormatFlag {
  std::string flag;
  std::string placeholder;
  std::string help;
};

struct Reading {
  std::string file;
  LaunchOptions& launch;  // Has the flags, and may be adjusted to the format's habits.
  const Defaults& defaults;
  bool is_dry_run = false;
  bool chose_limits = false;  // With -j or --cpus.

  // In their order. Words of the form NAME=VALUE come under the flag "--define".
  std::vector<std::string> values_of(std::string_view flag) const;
};

struct Format {
  std::string name;
  std::string title;  // "an HTCondor submit file"
  std::vector<FormatFlag> flags;
  bool (*recognises)(const std::string& path, std::string_view text);  // `text` is UTF-8.
  // Runs no command of the file's: that is left to TaskSource::expand().
  std::unique_ptr<TaskSource> (*read)(const Reading& reading, Diagnostics& diagnostics);
};

Format htcondor_format();
Format jube_format();
const std::vector<Format>& imported_formats();

// Also notes the format in `reading.launch`. Throws InputError or UsageError.
std::unique_ptr<TaskSource> read_any_format(const Reading& reading, Diagnostics& diagnostics);

}  // namespace muster::cli

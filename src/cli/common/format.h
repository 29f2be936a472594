// A kind of file that `muster run` reads: one entry of the table in cli/formats.cpp.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/common/command.h"
#include "cli/common/defaults.h"
#include "engine/plan/launch_options.h"
#include "engine/read/run_advice.h"
#include "engine/read/run_view.h"

namespace muster::cli {

// A flag of `muster run` that means something for one format only. It may be repeated.
struct FormatFlag {
  std::string flag;
  std::string placeholder;
  std::string help;
};

// Not a flag: the launch keeps each of the file's arguments under this, with the flags.
inline constexpr std::string_view kArgumentOption = "--argument";

// The flag's values, in their order. Words of the form NAME=VALUE come under the flag "--define".
inline Words values_of(std::string_view flag, const Words& format_options) {
  Words values;
  for (const std::string& option : format_options) {
    const size_t equals = option.find('=');
    if (option.substr(0, equals) == flag) values.push_back(option.substr(equals + 1));
  }
  return values;
}

struct Reading {
  std::string file;
  LaunchOptions launch;  // Holds the format's flags, in `format_options`.
  const Defaults& defaults;
  bool is_dry_run = false;
  bool chose_limits = false;    // With -j or --cpus.
  bool only_finds_run = false;  // For another command than `muster run`.
  bool is_handed_over = false;  // The flags hold all that the asking shell has to say.

  Words values_of(std::string_view flag) const {
    return cli::values_of(flag, launch.format_options);
  }
};

// One run that a file describes.
struct SourceLaunch {
  struct Conclusion {
    std::string output;
    bool is_incomplete =
        false;  // A mistake, which has been shown, kept some tasks from being made.
  };

  std::unique_ptr<TaskSource> source;
  LaunchOptions options;
  // For a format with run folders of its own: the one to resume, or a new one. Creates nothing.
  std::function<std::string(bool is_new)> own_folder;
  std::function<Conclusion()> conclude;  // After a launch that was not interrupted. May be null.
};

// What `muster archive` takes from the runs of a format that has folders of its own.
struct ArchiveRules {
  std::vector<std::string> run_files;  // Relative to the run.
  std::vector<std::string> left_out;   // The names of files in a task's folder.
  bool takes_small_files = false;      // Records have no names to be known by.
  bool names_run = false;              // The folder's name does not tell the campaign's.
};

struct CleanRules {
  std::string refusal;  // Why `muster clean` does not take the format's runs, if it does not.
  // While a file of this name is in a task's folder, the outputs there are yet to be delivered.
  std::string undelivered_mark;
};

struct Format {
  std::string name;   // As a run's record has it.
  std::string title;  // "an HTCondor submit file"
  // `text` is UTF-8. Null for the format that takes whatever no other recognises.
  bool (*recognises)(const std::string& path, std::string_view text);
  // Runs no command of the file's: that is left to TaskSource::expand().
  std::vector<SourceLaunch> (*read)(const Reading& reading, Diagnostics& diagnostics);

  std::vector<FormatFlag> flags;
  bool takes_setting_flags = false;  // Such as --gpus, since its files cannot say that.
  bool takes_arguments = false;      // The words after the file are for it, and select no tasks.
  std::string config_key;            // Of its settings in the user's config file.
  std::vector<Subcommand> commands;

  // Has a view go by the run's file as that is now. Warns where it cannot, unless `quietly`.
  void (*refresh)(RunView& view, bool quietly) = nullptr;
  AdviceWording advice_wording = nullptr;
  bool states_goals = false;  // A metric without a goal then has none, whatever its name suggests.
  // Its tasks may go to any node of an allocation. Those of other formats reach the nodes
  // themselves.
  bool fills_allocations = false;
  ArchiveRules archive;
  CleanRules clean;
};

}  // namespace muster::cli

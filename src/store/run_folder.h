// The layout of a run folder, which docs/run-folder.md describes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/units.h"

namespace muster {

class RunFolder {
 public:
  static constexpr int kFormat = 2;

  explicit RunFolder(const std::string& path);

  const std::string& path() const { return path_; }  // Absolute.
  std::string shown() const;                         // For messages.

  bool exists() const;

  // Creates any missing parts. Throws FatalError, also for a run that a later release wrote.
  void create() const;
  int check_format() const;  // Gives the run's format. Earlier formats can be read as they are.
  void upgrade() const;      // The holder of the lock calls this before it writes anything.

  // Throws FatalError if a folder whose content Muster deletes is a link.
  void refuse_links() const;

  // Record and give the time of the last launch, for finding the latest of several runs.
  void note_launch() const;
  std::optional<int64_t> launched_ns() const;

  // When the runner expects to end. Neither throws, since this is only for people to read.
  void post_expected_end(std::optional<Timestamp> at) const;
  std::optional<Timestamp> expected_end() const;

  std::string database() const { return inner("state.db"); }
  std::string published_database() const { return inner("published.db"); }
  std::string history() const { return inner("history"); }
  std::string settled() const { return inner("settled"); }
  std::string lock() const { return inner("lock"); }
  std::string leases() const { return inner("leases"); }
  std::string supervisors() const { return inner("supervisors"); }

  std::string requests() const { return inner("requests"); }
  std::string copies() const { return inner("copies"); }
  std::string runner_log() const { return inner("runner.log"); }

  // Where a task's folder goes when the task is redone, after its attempt number `serial`.
  std::string earlier(std::string_view task_folder, uint32_t serial) const;

 private:
  std::string inner(std::string_view name) const;

  std::string path_;
};

// The run that a campaign of this name has in `home`/runs: the newest, if `--new` made several.
RunFolder current_run(const std::string& home, std::string_view name);
// An unused folder beside `run`, as "NAME@2", or `run` itself if that does not exist yet.
RunFolder fresh_run_beside(const RunFolder& run);
// The run in `folder` that was launched last.
std::optional<RunFolder> latest_run_in(const std::string& folder);

}  // namespace muster

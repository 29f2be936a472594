// The SQLite file in which MLflow keeps its runs by default.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "metrics/logs/scalars.h"

namespace muster::logs {

// The tags that MLflow puts on a task's runs, since MLFLOW_RUN_CONTEXT asks it to.
inline constexpr std::string_view kFolderTag = "muster.dir";
inline constexpr std::string_view kAttemptTag = "muster.attempt";

// Only reads, and holds no lock between calls. Throws FatalError for a damaged file, or where
// writers are in the way for longer than its patience.
class MlflowDatabase {
 public:
  struct Run {
    std::string id;
    std::string dir;  // By its tags.
    int attempt = 0;
  };

  static constexpr Duration kPatience = std::chrono::seconds(10);

  explicit MlflowDatabase(std::string path, Duration patience = kPatience)
      : path_(std::move(path)), patience_(patience) {}

  // Looks only at the bytes, so as not to lock the database of some other program.
  bool is_mlflows() const;

  // In the order of their starts. With `dir`, only those with that tag.
  std::vector<Run> runs(const std::string& dir = {}) const;

  // Gives `sink` the run's values that were logged from `since` on and lie after `last_row`, which
  // it moves. Takes what it reads from `budget`, and gives whether the end is reached.
  bool read(const std::string& run, Timestamp since, int64_t& last_row, size_t& budget,
            ScalarSink& sink) const;

 private:
  std::string path_;
  Duration patience_;
};

}  // namespace muster::logs

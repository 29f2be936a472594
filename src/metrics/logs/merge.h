// Makes one series for each name from all the logs of a task.
//
// - A later attempt, or a later event file in one folder, replaces from its first step on.
// - Trainings side by side, such as folds, keep a series each: "fold_0/loss", "run2/loss".
// - Of one name in two formats, the more exact counts.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "metrics/logs/formats.h"
#include "metrics/logs/scalar_log.h"

namespace muster::logs {

struct LogPart {
  int attempt = 1;
  bool resumes = false;  // Its attempt may have gone on from the one before.
  Format format = Format::kTable;
  std::string run;  // See run_of().
  ScalarLog* log = nullptr;
};

// In both functions, `parts` are in the order of their attempts, and then of their files' names.

// Cuts off what later parts replace. Gives the places of the parts that must be read again.
std::vector<size_t> cut_replaced(std::span<const LogPart> parts);

// Valid while the parts' logs do not change.
class MergedLogs {
 public:
  explicit MergedLogs(std::span<const LogPart> parts);
  MergedLogs(const MergedLogs&) = delete;
  MergedLogs& operator=(const MergedLogs&) = delete;
  ~MergedLogs() = default;

  const std::map<std::string, const Series*, std::less<>>& all() const { return series_; }
  // By its name, by its folder and name, or as an expression writes it. Null if there is none.
  const Series* find(std::string_view name) const;

 private:
  void offer(const std::string& name, const Series* series);

  std::map<std::string, const Series*, std::less<>> series_;
  std::map<std::string, std::string, std::less<>> aliases_;
  std::deque<Series> joined_;
};

}  // namespace muster::logs

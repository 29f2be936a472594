// The runs that `muster results` was given, read as one.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/results_shared.h"
#include "view/results/column_types.h"

namespace muster::cli {

class NamedRuns {
 public:
  // A run that is named twice counts once. Throws UsageError or InputError for a selection that
  // names what none of the runs has.
  explicit NamedRuns(const Targets& targets);

  // `flags` over the defaults of the run, or over those that all the runs share.
  ResultOptions options(const ResultFlags& flags) const;

  enum class Use { kTable, kCurves };  // Curves take none of the campaigns' defaults.

  // The selected tasks, after --derive, --unit and --goal. Throws UsageError.
  Results load(const ResultOptions& options, Use use, bool with_removed);
  // Both are about the latest load(), which for series must have been for curves.
  const std::vector<std::string>& caveats() const { return caveats_; }
  std::optional<MetricReader> read_series(const ResultRow& task) const;

  void write_provenance(bool with_removed, Output& output);
  ColumnTypes types(bool with_removed);
  bool has_removed_tasks();

  // `run` is as in ResultRow.
  const RunFolder& folder(size_t run) const { return runs_[run].view->folder(); }
  std::string about(size_t run, const std::string& sentence) const;  // Names it among several.

 private:
  struct Run {
    std::string name;
    std::unique_ptr<RunView> view;
    ResultLoader loader;
  };

  void tell_of_different_code();  // Between the runs, once they are loaded.
  RunView::Query query_for(const Run& run, bool with_removed) const;

  Selection selection_;
  bool are_several_;
  std::vector<Run> runs_;
  std::vector<std::string> caveats_;
};

}  // namespace muster::cli

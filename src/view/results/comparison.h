// How the metrics of two runs differ, setting by setting.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "text/json.h"
#include "view/results/sweep.h"
#include "view/text/sheet.h"

namespace muster {

struct Change {
  enum class Verdict {
    kSame,    // Equal, or within the noise.
    kBetter,  // Like kWorse: beyond the noise, even corrected for the number of changes.
    kWorse,
    kUnknown,  // There are no repeats to tell by.
    kBroken,   // B has lost a value that A had.
    kHigher,   // Like kLower: beyond the noise, for a metric whose goal is not known.
    kLower,
  };

  size_t step = 0;
  size_t metric = 0;
  const ResultRow* setting = nullptr;  // Null for all the settings of a step together.
  Summary a, b;
  // Shares of A's mean, and infinite if that is zero. `low` and `high` are NaN without repeats.
  double share = NAN, low = NAN, high = NAN;
  double p = NAN;  // Corrected for the number of changes.
  std::optional<Goal> goal;
  bool is_for_the_worse = false;
  bool is_stale = false;  // One of the means is that of stale tasks.
  std::string marks;      // For people: "B without 2 stale".
  Verdict verdict = Verdict::kUnknown;

  bool exceeds(double limit) const { return is_for_the_worse && std::abs(share) > limit; }
  bool fails(double limit) const {
    return verdict == Verdict::kBroken || (verdict == Verdict::kWorse && exceeds(limit));
  }
};

class Comparison {
 public:
  // `results` has the rows of both runs, told apart by kSideColumn, and must outlive this object.
  // Throws UsageError, also if the runs have no setting in common.
  Comparison(const Results& results, const ResultOptions& options);

  const Results& results() const { return results_; }

  // Tasks are matched by these sweeps' axes, and compared by their metrics.
  const std::vector<Sweep>& sweeps() const { return sweeps_; }
  const std::vector<Change>& changes() const { return changes_; }

  // Settings in which a greater share of the tasks did not succeed in B, as sentences.
  const std::vector<std::string>& new_failures() const { return new_failures_; }
  const std::vector<std::string>& unmatched() const { return unmatched_; }
  // Sentences on the chosen metrics that could not be compared, or on none being comparable.
  const std::vector<std::string>& uncompared() const { return uncompared_; }
  // Rows for provenance_differences(): parameters that have one value in A and another in B.
  const std::vector<std::vector<Cell>>& constants() const { return constants_; }

  std::string name_of(const Change& change) const;  // "loss of train lr=0.1"
  std::vector<Sheet> sheets() const;
  void write_changes(JsonWriter& json) const;

 private:
  std::pair<Rows, Rows> split(const Rows& rows) const;
  const Places& axes_of(size_t step) const;
  std::string name_of(const Rows& setting) const;
  void set_constants_aside(Sweep& sweep);
  std::string marks_of(const Rows& a, const Rows& b) const;
  size_t compare(const Sweep& sweep);
  void note_failures(const Rows& a, const Rows& b);
  void note_uncompared(const Places& chosen, bool has_metrics);

  const Results& results_;
  size_t side_;
  std::vector<Sweep> sweeps_;
  std::vector<Change> changes_;
  std::vector<std::string> new_failures_;
  std::vector<std::string> unmatched_;
  std::vector<std::string> uncompared_;
  std::vector<std::vector<Cell>> constants_;
};

std::string percent_text(double share);  // "+3.1%"

}  // namespace muster

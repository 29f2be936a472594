// One run as `muster serve` shows it. It does nothing unless it is asked, holds nothing open
// between questions, and keeps no curve.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/results_shared.h"
#include "cli/run_status.h"
#include "engine/read/live_metrics.h"
#include "os/throttle.h"
#include "view/page/curve_data.h"

namespace muster::cli {

class ServedRun {
 public:
  // `flags` must outlive this.
  ServedRun(RunFolder folder, const ResultFlags& flags);

  // Looks at the run again if that is due. Looks take about a fifth of the time at most while
  // the run goes on, and a hundredth after its end.
  const page::Page& page();
  // Likewise, but for a reader who has nothing yet: what takes long is left for page().
  const page::Page& first_page();
  // Throws UsageError if an option names what the run lacks. Otherwise such options are passed
  // over, since they may be meant for another run.
  void check_options() { look(Look::kCheck); }
  Duration pause() const;  // How long a browser should wait before it asks again.

  // An object with the curves of as many of `tasks` as can be read in a moment, by their ids.
  std::string curves(const std::vector<TaskId>& tasks, const page::CurveWish& wish);
  std::string details(TaskId task);  // HTML

 private:
  struct KeptSection {
    std::string html;
    os::Throttle renewals{20, {}, std::chrono::minutes(2)};
  };

  enum class Look { kCheck, kQuick, kWhole };

  bool is_due() const;
  void look(Look how);
  std::string slow_section(Look how, std::string_view heading,
                           const std::function<std::string()>& make);

  RunFolder folder_;
  const ResultFlags& flags_;
  CardWatch cards_;
  LiveMetrics metrics_;

  std::optional<page::Page> page_;
  std::map<std::string, KeptSection, std::less<>> sections_;
  std::unique_ptr<ResultLoader> loader_;
  std::map<TaskId, ResultRow> tasks_;  // Only what it takes to find their logs.

  os::Throttle busy_looks_{4, std::chrono::seconds(1), std::chrono::minutes(1)};
  os::Throttle idle_looks_{100, std::chrono::seconds(2), std::chrono::minutes(1)};
  std::optional<int64_t> launched_ns_;
  Instant look_began_;
  bool can_change_ = true;
  bool is_partial_ = true;  // The page lacks what there was no time for yet.
};

}  // namespace muster::cli

// A launch's progress, which also tells the `notify` command of the first failure and of the end.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/notice.h"
#include "engine/run/runner.h"
#include "view/progress/progress_report.h"

namespace muster::cli {

class NotifyingReport : public ProgressReport {
 public:
  // `usual_command` is the config file's, for a campaign that says nothing.
  NotifyingReport(bool quiet, std::function<void()> on_began, std::string usual_command);

  // Calls `launch`, which must report to this, and tells how it has ended, also by an exception.
  // Waits for the command. A launch that is refused before it has begun is not told of.
  RunEnd tell_end_of(const std::function<RunEnd()>& launch);

  void began(const Campaign& campaign, const Capacity& capacity) override;
  void added(TaskIndex task) override;
  void removed(TaskIndex task) override;
  void changed(const TaskChange& change) override;
  std::optional<Instant> refresh(Instant now) override;

 private:
  struct Failure {
    TaskId id = 0;
    std::string label;
    std::string reason;
    std::string dir;
  };

  void tell_first_failure();
  void tell_end(std::string_view outcome, const std::string& error);
  void tell(std::string_view outcome, const std::string& error, const std::string& text);
  std::string summary(std::string_view outcome, const std::string& error) const;
  bool is_notice_over();
  void wait_for_notice();
  void complain(const std::string& complaint);

  std::string usual_command_;
  os::OwnProgram program_;
  const Campaign* campaign_ = nullptr;  // It may be gone by the end.
  std::string name_;
  Notice notice_;
  std::optional<Instant> began_;
  StateCounts counts_;
  std::vector<Failure> failures_;  // The first few.
  bool has_told_failure_ = false;
  bool has_complained_ = false;
  std::optional<NoticeProcess> process_;
};

}  // namespace muster::cli

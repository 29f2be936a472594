// Finds what this machine lacks for a task, before anything starts.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/plan/fingerprint.h"
#include "engine/plan/plan.h"
#include "model/campaign.h"
#include "model/command.h"

namespace muster {

class MachineCheck {
 public:
  // A dry run only warns, since it may be a rehearsal for another machine.
  MachineCheck(const Campaign& campaign, const LaunchOptions& options, bool only_warns,
               Diagnostics& diagnostics);

  void check(const Task& task, const Command& preview, const Fingerprint& fingerprint);

 private:
  void check_request(const Kind& kind);
  void check_container(const Step& step, Container container, bool is_first);
  void check_files(const Step& step, const Command& preview);
  void report(const SourceSpan& span, const std::string& message, std::string hint);

  const Campaign& campaign_;
  const LaunchOptions& options_;
  bool only_warns_;
  Diagnostics& diagnostics_;
  std::vector<bool> checked_kinds_;
  std::set<std::string> checked_images_;
  std::vector<std::string> last_checked_;  // The folder, program and PATH of the previous task.
};

}  // namespace muster

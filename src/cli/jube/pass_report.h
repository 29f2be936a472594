// What `jube run` and `jube continue` show and log while workpackages run.
#pragma once

#include <string>

#include "model/run_observer.h"

namespace muster::cli::jube_cli {

class PassReport : public SilentObserver {
 public:
  struct Options {
    std::string command;  // Names the log.
    bool is_animated = false;
    bool is_verbose = false;
  };

  PassReport(std::string run_dir, Options options)
      : run_dir_(std::move(run_dir)), options_(std::move(options)) {}

  void note(const std::string& message) override;
  // The engine's warnings are about flags that JUBE does not have, and go only to the log.
  void warn(const std::string& message, const std::string& hint) override;
  void warn(const Diagnostics& diagnostics) override;

  void began(const Campaign& campaign, const Capacity&) override;
  void added(TaskIndex task) override;
  void changed(const TaskChange& change) override;
  std::optional<Instant> refresh(Instant now) override;
  void finished() override;

 private:
  void say(const std::string& text) const;

  std::string run_dir_;
  Options options_;
  const Campaign* campaign_ = nullptr;
  StateCounts counts_;
  std::string unlogged_;
  Instant next_refresh_;
};

}  // namespace muster::cli::jube_cli

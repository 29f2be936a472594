// What `jube run` and `jube continue` show and log while workpackages run.
#pragma once

#include <string>

#include "formats/jube/run/source.h"
#include "model/run_observer.h"

namespace muster::cli::jube_cli {

class PassReport : public RunObserver {
 public:
  struct Options {
    std::string command;  // Names the log.
    bool is_animated = false;
    bool is_verbose = false;
  };

  PassReport(const jube::Source& source, std::string run_dir, Options options)
      : source_(source), run_dir_(std::move(run_dir)), options_(std::move(options)) {}

  void note(const std::string& message) override;
  // The engine's warnings are about flags that JUBE does not have, and go only to the log.
  void warn(const std::string& message, const std::string& hint) override;
  void warn(const Diagnostics& diagnostics) override;

  void began(const Campaign& campaign, const Capacity&,
             const std::map<std::string, Duration>&) override;
  void adopted(TaskIndex, Timestamp) override {}
  void handed_over() override {}
  void added(TaskIndex task) override;
  void removed(TaskIndex) override {}
  void changed(const TaskChange& change) override;
  bool is_live() const override { return false; }
  void measured(TaskIndex, const std::vector<MetricValue>&) override {}
  void sampled(const std::vector<Card>&) override {}
  std::optional<Instant> refresh(Instant now) override;
  void finished() override;

 private:
  void say(const std::string& text) const;

  const jube::Source& source_;
  std::string run_dir_;
  Options options_;
  const Campaign* campaign_ = nullptr;
  StateCounts counts_;
  std::string unlogged_;
  Instant next_refresh_;
};

}  // namespace muster::cli::jube_cli

// Gathers readings into a trace. Private to this module.
#pragma once

#include <map>
#include <string>

#include "formats/gpu_logs/columns.h"
#include "formats/gpu_logs/gpu_log.h"

namespace muster::gpu_logs {

// Times are in seconds from any origin, or NaN.
class Recorder {
 public:
  void add_gpu(int index, double time, const Reading& reading);
  void add_host(double time, const Reading& reading);
  void note(std::string text);  // Ignores a repeated note.

  bool is_empty() const { return cards_.empty() && log_.trace.host.time.empty(); }
  GpuLog finish(std::string format) &&;

 private:
  struct Mean {
    double sum = 0;
    double count = 0;

    void add(double number);  // Passes over NaN.
    double value() const { return count > 0 ? sum / count : kUnknown; }
  };
  struct Card {
    GpuTrace trace;
    Mean total, shared, memory_busy, memory_percent, sm_active;
  };

  void turn_days_into_seconds();
  void straighten(std::vector<double>& times);

  std::map<int, Card> cards_;
  Mean launcher_, usable_cpus_;
  GpuLog log_;
  double origin_ = kUnknown;
  bool has_changing_total_ = false;
};

}  // namespace muster::gpu_logs

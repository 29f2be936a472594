// The logs of GPU use that people already have. The format is told from the content.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/trace.h"
#include "model/trace_context.h"

namespace muster {

struct GpuLog {
  std::string format;              // "nvidia-smi dmon"
  Trace trace;                     // The GPUs are in the order of their indices.
  std::vector<std::string> notes;  // What was left out, and what had to be inferred.
  // Figures that no rule uses, such as "mean_memory_busy", by GPU index and name.
  std::map<int, std::map<std::string, double>> other_means;
  TraceContext context;
};

// Reads the file once, so it may be a pipe. `columns` are names with commas between them, and take
// the place of any header. Throws UsageError, with the file and the line.
GpuLog read_gpu_log(const std::string& path, const std::optional<std::string>& columns = {});

}  // namespace muster

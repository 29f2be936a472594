// Works out which GPU each row of a table is about. Private to this module.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/gpu_logs/unnumbered_rows.h"

namespace muster::gpu_logs {

class GpuRows {
 public:
  struct Row {
    // From a first column called "index": nvidia-smi's counts GPUs, but pandas' counts rows.
    std::optional<int64_t> first_index;
    std::string label;  // Any other index, or a UUID or its like.
    double time = kUnknown;
    Reading reading;
  };

  void start_block() { unnumbered_.start_block(); }  // Call at a header or a date.
  void add(Row row, Recorder& recorder);             // Throws Error for too many GPUs.
  void finish(Recorder& recorder);

 private:
  void decide(bool counts_rows, Recorder& recorder);
  void record(const Row& row, Recorder& recorder);
  int index_of(std::string_view label, Recorder& recorder);

  std::optional<bool> counts_rows_;  // Whether `first_index` counts rows, once that is known.
  std::vector<Row> rising_;          // The rows held back until counts_rows_ is known.
  std::map<std::string, int, std::less<>> identities_;
  UnnumberedRows unnumbered_;
};

}  // namespace muster::gpu_logs

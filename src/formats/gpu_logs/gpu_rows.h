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
    // Of a first column called "index": nvidia-smi's for the GPU, but pandas' for the row.
    std::optional<int64_t> first_index;
    std::string label;  // Any other index, or a UUID or its like.
    double time = kUnknown;
    Reading reading;
  };

  void start_block() { unnumbered_.start_block(); }  // At a header or a date.
  void add(Row row, Recorder& recorder);             // Throws Error for too many GPUs.
  void finish(Recorder& recorder);

 private:
  void decide(bool counts_rows, Recorder& recorder);
  void record(const Row& row, Recorder& recorder);
  int index_of(std::string_view label, Recorder& recorder);

  std::optional<bool> counts_rows_;  // What `first_index` does, once that is known.
  std::vector<Row> rising_;          // Until then.
  std::map<std::string, int, std::less<>> identities_;
  UnnumberedRows unnumbered_;
};

}  // namespace muster::gpu_logs

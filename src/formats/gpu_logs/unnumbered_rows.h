// Rows that do not say which GPU they are about. Private to this module.
//
// nvidia-smi lists every GPU in turn, so a GPU is a position in a round. Where one round ends shows
// only in the whole log: in its repeated headers, or in bursts of rows with nearly the same time.
#pragma once

#include <array>
#include <deque>
#include <vector>

#include "formats/gpu_logs/recorder.h"

namespace muster::gpu_logs {

class UnnumberedRows {
 public:
  void start_block() { starts_block_ = true; }  // Call at a header or a date.
  void add(double time, const Reading& reading);

  // Passes the rows to `recorder`, with a note on how the GPUs were told apart.
  void record(Recorder& recorder);

 private:
  static constexpr std::array kKept = {
      Quantity::kUtil,       Quantity::kEngineActive, Quantity::kMemoryUsed,
      Quantity::kMemoryFree, Quantity::kMemoryTotal,  Quantity::kPower,
      Quantity::kThrottled,  Quantity::kMemoryBusy,   Quantity::kMemoryPercent};
  struct Row {
    double time;
    std::array<float, kKept.size()> values;
    bool starts_block;
  };

  // Whether each row starts a round. Empty if the log is not made that way.
  std::vector<bool> rounds_by_block() const;
  std::vector<bool> rounds_by_time() const;

  std::deque<Row> rows_;
  bool starts_block_ = true;
};

}  // namespace muster::gpu_logs

// A trace of bounded size, as CSV. When it is full, neighbouring rows are merged.
#pragma once

#include <string>
#include <vector>

#include "model/trace.h"
#include "model/trace_context.h"
#include "os/file.h"
#include "probe/usage/usage_row.h"

namespace muster {

class UsageLog {
 public:
  UsageLog(std::vector<int> gpu_indices, size_t most_rows)
      : gpu_indices_(std::move(gpu_indices)), most_rows_(most_rows) {}

  // From now on the file at `path` holds every sample as soon as it is added. A failure to write it
  // is ignored.
  void mirror_to(std::string path) { path_ = std::move(path); }

  void add(const UsageRow& sample);
  void drop_gpu(size_t place);

  const UsageRow& whole() const { return whole_; }  // All samples, merged.
  std::string csv() const;
  Trace trace() const;
  TraceContext context() const;

 private:
  void halve();
  void write(bool is_new_row);

  std::vector<int> gpu_indices_;
  size_t most_rows_;
  std::vector<UsageRow> rows_;
  UsageRow whole_;
  int64_t samples_per_row_ = 1;
  int64_t samples_in_last_row_ = 0;

  std::string path_;
  os::Fd file_;
  int64_t last_row_offset_ = 0;
  int64_t file_size_ = 0;
};

}  // namespace muster

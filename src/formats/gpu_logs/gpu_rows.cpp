#include "formats/gpu_logs/gpu_rows.h"

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/gpu_logs/fields.h"

namespace muster::gpu_logs {
namespace {

constexpr size_t kMostGpusOfHost = 128;
constexpr size_t kUsualGpusOfHost = 16;
constexpr double kLongestQuery = 0.5;  // Seconds.

}  // namespace

// The index of a GPU comes round again, and that of a row only rises.
void GpuRows::add(Row row, Recorder& recorder) {
  if (counts_rows_ || (!row.first_index && rising_.empty())) return record(row, recorder);
  const bool rises = rising_.empty() || row.first_index > rising_.back().first_index;
  rising_.push_back(std::move(row));
  if (!rises || rising_.size() > kMostGpusOfHost) decide(rises, recorder);
}

void GpuRows::finish(Recorder& recorder) {
  if (!rising_.empty()) {
    // An index that only rose counts rows, unless the log is a single look at each GPU.
    const double span = rising_.back().time - rising_.front().time;
    const size_t steps = rising_.size() - 1;
    decide(steps >= kUsualGpusOfHost
               ? !(span < kLongestQuery)
               : steps > 1 && span >= kLongestQuery * static_cast<double>(steps),
           recorder);
  }
  unnumbered_.record(recorder);
}

void GpuRows::decide(bool counts_rows, Recorder& recorder) {
  counts_rows_ = counts_rows;
  if (counts_rows) recorder.note("the column 'index' counts rows, not GPUs, and is left out");
  for (const Row& row : rising_) record(row, recorder);
  rising_.clear();
}

void GpuRows::record(const Row& row, Recorder& recorder) {
  const std::string label =
      row.first_index && counts_rows_ != true ? std::to_string(*row.first_index) : row.label;
  if (label.empty()) return unnumbered_.add(row.time, row.reading);
  recorder.add_gpu(index_of(label, recorder), row.time, row.reading);
}

int GpuRows::index_of(std::string_view label, Recorder& recorder) {
  if (const std::optional<int> card = parse_card_name(label)) return *card;
  // A table that has been through pandas may say 1.0.
  const bool has_zero = label.ends_with(".0") || label.ends_with(",0");
  const auto number = parse_integer(label.substr(0, label.size() - (has_zero ? 2 : 0)));
  if (number && *number >= 0 && *number <= kLastGpuIndex) return static_cast<int>(*number);
  if (const auto found = identities_.find(label); found != identities_.end()) return found->second;
  const auto index = static_cast<int>(identities_.size());
  if (index > kLastGpuIndex) {
    throw Error(fmt::format("the log names over {} different GPUs", kLastGpuIndex + 1),
                "name the columns with --columns, where '-' leaves one out");
  }
  recorder.note("the log has no index column, so its GPUs are numbered as they first appear");
  identities_.emplace(label, index);
  return index;
}

}  // namespace muster::gpu_logs

#include "formats/gpu_logs/unnumbered_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace muster::gpu_logs {
namespace {

constexpr size_t kLongestRound = 16;
constexpr double kLongestGapInRound = 0.5;  // Seconds.

// How many rounds there are of each size. Empty if one is too long to be a machine's GPUs.
std::vector<size_t> count_sizes(const std::vector<bool>& starts) {
  std::vector<size_t> counts(kLongestRound + 1);
  size_t size = 0;
  for (size_t row = 0; row < starts.size(); ++row) {
    if (++size > kLongestRound) return {};
    if (row + 1 == starts.size() || starts[row + 1]) ++counts[std::exchange(size, 0)];
  }
  return counts;
}

}  // namespace

void UnnumberedRows::add(double time, const Reading& reading) {
  Row& row = rows_.emplace_back(Row{time, {}, std::exchange(starts_block_, false)});
  for (size_t i = 0; i < kKept.size(); ++i) row.values[i] = static_cast<float>(reading[kKept[i]]);
}

std::vector<bool> UnnumberedRows::rounds_by_block() const {
  std::vector<bool> starts(rows_.size());
  for (size_t i = 0; i < rows_.size(); ++i) {
    starts[i] = rows_[i].starts_block;
    if (!starts[i] && rows_[i].time - rows_[i - 1].time > kLongestGapInRound) return {};
  }
  if (std::count(starts.begin(), starts.end(), true) < 2 || count_sizes(starts).empty()) return {};
  return starts;
}

std::vector<bool> UnnumberedRows::rounds_by_time() const {
  std::vector<double> gaps;
  for (size_t i = 1; i < rows_.size(); ++i) {
    if (const double gap = rows_[i].time - rows_[i - 1].time; gap >= 0) gaps.push_back(gap);
  }
  if (gaps.empty()) return {};
  // At least one gap in kLongestRound lies between two rounds.
  const auto interval = gaps.end() - 1 - std::ssize(gaps) / static_cast<int>(2 * kLongestRound);
  std::nth_element(gaps.begin(), interval, gaps.end());
  const double limit = std::min(*interval / 4, kLongestGapInRound);

  std::vector<bool> starts(rows_.size(), true);
  for (size_t i = 1; i < rows_.size(); ++i)
    starts[i] = !(std::abs(rows_[i].time - rows_[i - 1].time) <= limit);
  const std::vector<size_t> counts = count_sizes(starts);
  const auto rounds = static_cast<size_t>(std::count(starts.begin(), starts.end(), true));
  if (counts.empty() || rounds < 2) return {};
  const auto usual = std::max_element(counts.begin(), counts.end());
  if (usual == counts.begin() + 1 || *usual * 4 < rounds * 3) return {};
  return starts;
}

void UnnumberedRows::record(Recorder& recorder) {
  if (rows_.empty()) return;
  std::vector<bool> starts = rounds_by_block();
  if (starts.empty()) starts = rounds_by_time();

  int position = 0;
  int last_position = 0;
  for (size_t i = 0; !rows_.empty(); ++i, rows_.pop_front()) {
    position = starts.empty() || starts[i] ? 0 : position + 1;
    last_position = std::max(last_position, position);
    Reading reading;
    for (size_t k = 0; k < kKept.size(); ++k) reading[kKept[k]] = rows_.front().values[k];
    recorder.add_gpu(position, rows_.front().time, reading);
  }
  recorder.note(last_position == 0
                    ? "the log has no index column, so all of its rows are taken to be one GPU's"
                    : fmt::format("the log has no index column, so its {} GPUs are numbered by "
                                  "their place in each round of rows",
                                  last_position + 1));
}

}  // namespace muster::gpu_logs

#include "probe/metrics/series_reader.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"
#include "probe/task_folder.h"

namespace muster {
namespace {

constexpr size_t kLongestLineStart = 1000;

}  // namespace

SeriesReader::SeriesReader(MetricPatterns patterns, std::vector<Tally> tallies, std::string path,
                           Origin origin)
    : patterns_(std::move(patterns)),
      path_(std::move(path)),
      origin_(origin),
      tallies_(std::move(tallies)),
      problems_(tallies_.size()),
      empty_tallies_(tallies_),
      mark_(origin == Origin::kFile) {}

std::string SeriesReader::earlier_log(int number) const {
  return fmt::format("{}.{}.log", path_.substr(0, path_.rfind('.')), number);
}

// Starts the reading over if another earlier log has appeared.
void SeriesReader::find_earlier_logs() {
  const int known = earlier_logs_;
  while (os::exists(earlier_log(earlier_logs_ + 1))) ++earlier_logs_;
  if (earlier_logs_ == known) return;
  const auto was_resumed = [&](int log) {
    return origin_ == Origin::kEveryLog || os::exists(resume_mark(os::parent_of(path_), log));
  };
  for (next_log_ = earlier_logs_ + 1; next_log_ > 1 && was_resumed(next_log_ - 1);) --next_log_;
  splices_.assign(next_log_ <= earlier_logs_ ? tallies_.size() : 0, Splice());
  tallies_ = empty_tallies_;
  problems_.assign(problems_.size(), "");
  scanner_.reset();
}

bool SeriesReader::advance(size_t& budget) {
  if (origin_ != Origin::kFile) find_earlier_logs();
  for (; next_log_ <= earlier_logs_; ++next_log_) {
    if (!read(earlier_log(next_log_), budget)) return false;
    if (line_.empty()) finish();  // A cut-off last line may have lost some digits.
    scanner_.reset();
    problems_.assign(problems_.size(), "");
  }
  return read(path_, budget);
}

bool SeriesReader::read(const std::string& path, size_t& budget) {
  const auto& [file, status] = os::OpenFile(path);
  if (!status.is_regular) return true;
  has_file_ = true;
  if (scanner_ && is_rewritten(file.get(), status)) {
    // The log has been renamed this very moment, and is found under its new name next time.
    if (origin_ != Origin::kFile && os::exists(earlier_log(earlier_logs_ + 1))) return true;
    tallies_ = empty_tallies_;
    splices_.clear();
    problems_.assign(problems_.size(), "");
    scanner_.reset();
  }
  if (!scanner_) begin_file();
  return mark_.read(file.get(), status, budget, [&](std::string_view bytes) { feed(bytes); });
}

bool SeriesReader::is_rewritten(int fd, const os::FileStatus& status) const {
  return (is_finished_ && status.size > mark_.offset()) || mark_.is_outdated(fd, status);
}

void SeriesReader::begin_file() {
  scanner_.emplace(patterns_);
  tracker_ = {};
  line_.clear();
  for (Splice& splice : splices_) splice.begin_attempt();
  mark_.rewind();
  is_finished_ = false;
}

void SeriesReader::finish() {
  if (!scanner_ || std::exchange(is_finished_, true)) return;
  if (!splices_.empty()) position_ = tracker_.read(line_);
  scanner_->finish();
  take_values();
}

// Line by line where attempts are joined, so that each value has the position of its own line.
void SeriesReader::feed(std::string_view bytes) {
  while (scanner_ && !bytes.empty()) {
    const size_t end = splices_.empty() ? kNowhere : bytes.find_first_of("\r\n");
    const std::string_view piece = bytes.substr(0, end == kNowhere ? end : end + 1);
    bytes.remove_prefix(piece.size());
    if (!splices_.empty()) line_.append(piece.substr(0, kLongestLineStart - line_.size()));
    if (end != kNowhere) position_ = tracker_.read(std::exchange(line_, {}));
    scanner_->feed(piece);
    take_values();
  }
}

void SeriesReader::take_values() {
  for (size_t metric = 0; scanner_ && metric < tallies_.size(); ++metric) {
    for (const double value : scanner_->take_series(metric)) {
      const bool is_at_seam = !splices_.empty() && splices_[metric].is_at_seam();
      // Beyond the last seam, only the tally needs the values.
      if (is_at_seam || (!splices_.empty() && next_log_ <= earlier_logs_))
        splices_[metric].add(value, position_);
      if (!is_at_seam) {
        tallies_[metric].add(value);
        continue;
      }
      tallies_[metric] = empty_tallies_[metric];
      for (const double kept : splices_[metric].values()) tallies_[metric].add(kept);
    }
    if (!scanner_->problem(metric).empty()) problems_[metric] = scanner_->problem(metric);
  }
}

}  // namespace muster

#include "probe/series_reader.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.h"

namespace muster {
namespace {

constexpr int64_t kChunk = 256 << 10;
constexpr int64_t kEdge = 4096;

uint64_t digest_edges(int fd, int64_t end) {
  const int64_t length = std::min(end, kEdge);
  return Digester()
      .add(os::read_at(fd, 0, length))
      .add(os::read_at(fd, end - length, length))
      .value();
}

}  // namespace

SeriesReader::SeriesReader(MetricPatterns patterns, std::vector<Tally> tallies, std::string path,
                           Origin origin)
    : patterns_(std::move(patterns)),
      path_(std::move(path)),
      origin_(origin),
      tallies_(std::move(tallies)),
      problems_(tallies_.size()) {}

bool SeriesReader::advance(size_t& budget) {
  while (origin_ == Origin::kEveryLog) {
    const std::string earlier =
        fmt::format("{}.{}.log", path_.substr(0, path_.rfind('.')), earlier_logs_ + 1);
    if (!os::exists(earlier)) break;
    if (!read(earlier, budget)) return false;
    finish();
    scanner_.reset();
    ++earlier_logs_;
  }
  return read(path_, budget);
}

bool SeriesReader::read(const std::string& path, size_t& budget) {
  // Opening a pipe would otherwise wait for a writer.
  const os::Fd file = os::try_open(path, O_RDONLY | O_NONBLOCK);
  const auto status = os::status_of(file.get());
  if (!status || !status->is_regular) return true;
  has_file_ = true;
  if (scanner_ && is_rewritten(file.get(), *status)) {
    // The log has been renamed this very moment, and is found under its new name next time.
    if (origin_ == Origin::kEveryLog && status->inode != status_.inode && path == path_)
      return true;
    tallies_ = tallies_before_;
    problems_.assign(problems_.size(), "");
    scanner_.reset();
  }
  if (!scanner_) begin_file();

  const bool has_grown = offset_ < status->size;
  while (offset_ < status->size && budget > 0) {
    const std::string chunk =
        os::read_at(file.get(), offset_, std::min(status->size - offset_, kChunk));
    if (chunk.empty()) break;
    scanner_->feed(chunk);
    take_values();
    offset_ += std::ssize(chunk);
    budget -= std::min(budget, chunk.size());
  }
  status_ = *status;
  if (has_grown && origin_ == Origin::kFile) edges_ = digest_edges(file.get(), offset_);
  return offset_ >= status->size || budget > 0;
}

bool SeriesReader::is_rewritten(int fd, const os::FileStatus& status) const {
  if (status.inode != status_.inode || status.size < offset_) return true;
  if (is_finished_ && status.size > offset_) return true;
  if (origin_ != Origin::kFile || offset_ == 0) return false;
  const bool changed_in_place =
      status.size == status_.size && status.modified_ns != status_.modified_ns;
  return changed_in_place || digest_edges(fd, offset_) != edges_;
}

void SeriesReader::begin_file() {
  scanner_.emplace(patterns_);
  tallies_before_ = tallies_;
  offset_ = 0;
  is_finished_ = false;
}

void SeriesReader::finish() {
  if (!scanner_ || std::exchange(is_finished_, true)) return;
  scanner_->finish();
  take_values();
}

void SeriesReader::take_values() {
  for (size_t metric = 0; scanner_ && metric < tallies_.size(); ++metric) {
    for (const double value : scanner_->take_series(metric)) tallies_[metric].add(value);
    if (!scanner_->problem(metric).empty()) problems_[metric] = scanner_->problem(metric);
  }
}

}  // namespace muster

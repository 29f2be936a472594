#include "probe/usage/usage_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>

namespace muster {
namespace {

std::string line_of(const UsageRow& row) {
  std::string line = fmt::format("{:.3f}", row.end);
  const auto add = [&](double value) {
    line += ',';
    if (std::isnan(value)) return;
    line += value >= 1000 ? fmt::format("{:.0f}", value)
                          : fmt::format("{:.4g}", std::round(value * 1000) / 1000);
  };
  std::ranges::for_each(row.host, add);
  for (const UsageRow::GpuValues& gpu : row.gpus) std::ranges::for_each(gpu, add);
  return line + '\n';
}

void drop_if_unknown(Samples& samples) {
  if (std::ranges::all_of(samples, [](float value) { return std::isnan(value); })) samples.clear();
}

}  // namespace

void UsageLog::add(const UsageRow& sample) {
  whole_.merge(sample);
  const bool is_new_row = rows_.empty() || samples_in_last_row_ == samples_per_row_;
  if (is_new_row) {
    if (rows_.size() >= most_rows_) halve();
    rows_.emplace_back();
    samples_in_last_row_ = 0;
  }
  rows_.back().merge(sample);
  ++samples_in_last_row_;
  if (!path_.empty()) write(is_new_row);
}

void UsageLog::halve() {
  std::vector<UsageRow> merged((rows_.size() + 1) / 2);
  for (size_t i = 0; i < rows_.size(); ++i) merged[i / 2].merge(rows_[i]);
  rows_ = std::move(merged);
  samples_per_row_ *= 2;
  file_ = os::Fd();
}

// The last row is written over until it is complete, so a kill loses no sample however long rows
// are.
void UsageLog::write(bool is_new_row) {
  const std::string line = line_of(rows_.back());
  if (!file_) {
    const std::string text = csv();
    const std::string draft = path_ + ".tmp";
    file_ = os::try_open(draft, O_WRONLY | O_CREAT | O_TRUNC);
    if (!file_ || !os::write_all(file_.get(), text) ||
        std::rename(draft.c_str(), path_.c_str()) != 0) {
      file_ = os::Fd();
      os::remove_file(draft);
    }
    file_size_ = std::ssize(text);
    last_row_offset_ = file_size_ - std::ssize(line);
    return;
  }
  if (is_new_row) last_row_offset_ = file_size_;
  const int64_t size = last_row_offset_ + std::ssize(line);
  if (::pwrite(file_.get(), line.data(), line.size(), last_row_offset_) != std::ssize(line) ||
      (size < file_size_ && ::ftruncate(file_.get(), size) != 0)) {
    file_ = os::Fd();  // The next sample writes the whole file anew.
  }
  file_size_ = size;
}

void UsageLog::drop_gpu(size_t place) {
  const auto drop = [&](auto& list) {
    if (place < list.size()) list.erase(list.begin() + static_cast<ptrdiff_t>(place));
  };
  drop(gpu_indices_);
  drop(whole_.gpus);
  for (UsageRow& row : rows_) drop(row.gpus);
}

std::string UsageLog::csv() const {
  std::string text = "seconds";
  for (const std::string_view name : UsageRow::kHostNames) (text += ',') += name;
  for (const int index : gpu_indices_) {
    for (const std::string_view name : UsageRow::kGpuNames)
      text += fmt::format(",gpu{}_{}", index, name);
  }
  text += '\n';
  for (const UsageRow& row : rows_) text += line_of(row);
  return text;
}

TraceContext UsageLog::context() const {
  return {.usable_cpus = static_cast<int>(std::lround(whole_.host[UsageRow::kUsableCpus])),
          .launcher_share = whole_.host[UsageRow::kLauncher]};
}

Trace UsageLog::trace() const {
  const auto column = [&](const auto& value_of) {
    Samples samples;
    for (const UsageRow& row : rows_) samples.push_back(static_cast<float>(value_of(row)));
    drop_if_unknown(samples);
    return samples;
  };
  const auto host = [&](UsageRow::Host field) {
    return column([&](const UsageRow& row) { return row.host[field]; });
  };
  using enum UsageRow::Host;
  Trace trace{.host = {.cpu = column(
                           [](const UsageRow& row) { return row.host[kUser] + row.host[kSystem]; }),
                       .busiest_process = host(kBusiest),
                       .io_wait = host(kIoWait),
                       .ready_threads = host(kReadyThreads),
                       .memory_mib = host(kMemory),
                       .libraries_mib = host(kLibraries),
                       .read = host(kRead),
                       .written = host(kWritten),
                       .output = host(kOutput),
                       .received = host(kReceived),
                       .sent = host(kSent)}};
  for (const UsageRow& row : rows_) trace.host.time.push_back(row.end);

  for (size_t place = 0; place < whole_.gpus.size(); ++place) {
    const auto gpu = [&](UsageRow::Gpu field) {
      return column([&](const UsageRow& row) { return row.gpus[place][field]; });
    };
    const double total = whole_.gpus[place][UsageRow::kGpuTotal];
    trace.gpus.push_back(
        {.index = gpu_indices_[place],
         .sample_count = rows_.size(),
         .time = trace.host.time,
         .util = gpu(UsageRow::kUtil),
         .memory_mib = gpu(UsageRow::kGpuMemory),
         .power_watts = gpu(UsageRow::kPower),
         .throttled = gpu(UsageRow::kThrottled),
         .total_mib = std::isnan(total) ? std::nullopt : std::optional(total),
         .includes_others = whole_.gpus[place][UsageRow::kShared] > kPassingShare});
  }
  return trace;
}

}  // namespace muster

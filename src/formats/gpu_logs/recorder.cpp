#include "formats/gpu_logs/recorder.h"

#include <algorithm>
#include <cmath>

#include "formats/gpu_logs/clock.h"

namespace muster::gpu_logs {
namespace {

using enum Quantity;

// Times up to this are taken to count from the program's start already.
constexpr double kLatestStart = 60;
constexpr double kMostCpus = 1e6;

// A series stays empty, and takes no memory, until it has a value.
template <typename Number>
void append(std::vector<Number>& series, size_t row, double value) {
  if (series.empty()) {
    if (std::isnan(value)) return;
    series.assign(row, static_cast<Number>(kUnknown));
  }
  series.push_back(static_cast<Number>(value));
}

double either(double value, double otherwise) { return std::isnan(value) ? otherwise : value; }

// Samples that share a time, since the clock is coarser than the logger, share out one tick.
void spread_equal_times(std::vector<double>& times) {
  double tick = INFINITY;
  for (size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) tick = std::min(tick, times[i] - times[i - 1]);
  }
  if (std::isinf(tick)) return;
  for (auto first = times.begin(); first != times.end();) {
    const auto last = std::upper_bound(first, times.end(), *first);
    const auto count = static_cast<double>(last - first);
    for (double place = 0; first != last; ++first, ++place) *first += tick * place / count;
  }
}

}  // namespace

void Recorder::Mean::add(double number) {
  if (std::isnan(number)) return;
  sum += number;
  count += 1;
}

void Recorder::add_gpu(int index, double time, const Reading& reading) {
  Card& card = cards_[index];
  GpuTrace& gpu = card.trace;
  const size_t row = gpu.sample_count++;
  if (gpu.time.empty()) origin_ = std::fmin(origin_, time);
  append(gpu.time, row, time);
  append(gpu.util, row, either(reading[kUtil], reading[kEngineActive]));
  append(gpu.memory_mib, row,
         either(reading[kMemoryUsed], reading[kMemoryTotal] - reading[kMemoryFree]));
  append(gpu.memory_percent, row, reading[kMemoryPercent]);
  append(gpu.programs, row, reading[kPrograms]);
  append(gpu.power_watts, row, reading[kPower]);
  append(gpu.throttled, row, reading[kThrottled]);
  card.shared.add(reading[kShared]);
  card.memory_busy.add(reading[kMemoryBusy]);
  card.memory_percent.add(reading[kMemoryPercent]);
  card.sm_active.add(reading[kSmActive]);

  const double total = either(reading[kMemoryTotal], reading[kMemoryUsed] + reading[kMemoryFree]);
  if (total > 0) {
    if (std::abs(total - card.total.value()) > 0.05 * total) has_changing_total_ = true;
    card.total.add(total);
  }
}

void Recorder::add_host(double time, const Reading& reading) {
  if (std::isnan(time)) return;
  HostTrace& host = log_.trace.host;
  const size_t row = host.time.size();
  if (row == 0) origin_ = std::fmin(origin_, time);
  host.time.push_back(time);
  append(host.cpu, row, reading[kCpu] + either(reading[kCpuSystem], 0));
  append(host.busiest_process, row, reading[kBusiestProcess]);
  append(host.io_wait, row, reading[kIoWait]);
  append(host.ready_threads, row, reading[kReadyThreads]);
  append(host.libraries_mib, row, reading[kLibraries]);
  append(host.output, row, reading[kOutput]);
  append(host.memory_mib, row, reading[kHostMemory]);
  append(host.read, row, reading[kRead]);
  append(host.written, row, reading[kWritten]);
  append(host.received, row, reading[kReceived]);
  append(host.sent, row, reading[kSent]);
  launcher_.add(reading[kLauncher]);
  if (const double cpus = reading[kUsableCpus]; cpus >= 1 && cpus < kMostCpus)
    usable_cpus_.add(cpus);
}

void Recorder::note(std::string text) {
  std::vector<std::string>& notes = log_.notes;
  if (std::find(notes.begin(), notes.end(), text) == notes.end()) notes.push_back(std::move(text));
}

// A spreadsheet may save its own form of a date: the days since 1900. A clock in seconds could be
// at such a number too, but would not advance so slowly.
void Recorder::turn_days_into_seconds() {
  constexpr double kYear2000 = 36'526;
  constexpr double kYear2100 = 73'051;
  constexpr double kLongestStep = 0.005;
  if (!(origin_ >= kYear2000 && origin_ < kYear2100)) return;
  std::vector<std::vector<double>*> clocks{&log_.trace.host.time};
  for (auto& [index, card] : cards_) clocks.push_back(&card.trace.time);
  const auto creeps = [](const std::vector<double>* times) {
    const double span = times->empty() ? 0 : times->back() - times->front();
    return span > 0 && span < kLongestStep * static_cast<double>(times->size() - 1);
  };
  if (std::ranges::none_of(clocks, creeps)) return;
  for (std::vector<double>* times : clocks) {
    for (double& time : *times) time = std::round((time - origin_) * kDay * 1000) / 1000;
  }
  origin_ = 0;
  note("the log's times are read as days, as spreadsheets count them");
}

// Makes `times` count from the origin and never fall. A row without a time gets the one before.
void Recorder::straighten(std::vector<double>& times) {
  double shift = origin_ >= 0 && origin_ <= kLatestStart ? 0 : -origin_;
  double previous = 0;
  double step = 0;
  bool went_back = false;
  for (double& time : times) {
    time = either(time + shift, previous);
    if (time < previous) {
      went_back = true;
      shift += previous + step - time;
      time = previous + step;
    }
    step = time - previous;
    previous = time;
  }
  if (went_back) note("the log's clock goes back; the rows are taken in the file's order");
}

GpuLog Recorder::finish(std::string format) && {
  turn_days_into_seconds();
  straighten(log_.trace.host.time);
  log_.context.launcher_share = either(launcher_.value(), 0);
  if (usable_cpus_.count > 0)
    log_.context.usable_cpus = static_cast<int>(std::lround(usable_cpus_.value()));
  for (auto& [index, card] : cards_) {
    card.trace.index = index;
    card.trace.includes_others = card.shared.value() > kPassingShare;
    if (card.total.count > 0) card.trace.total_mib = card.total.value();
    if (!card.trace.memory_mib.empty()) card.trace.memory_percent = {};
    straighten(card.trace.time);
    spread_equal_times(card.trace.time);
    log_.other_means[index] = {{"mean_memory_busy", card.memory_busy.value()},
                               {"mean_memory_percent", card.memory_percent.value()},
                               {"mean_sm_active", card.sm_active.value()}};
    log_.trace.gpus.push_back(std::move(card.trace));
  }
  const std::vector<GpuTrace>& gpus = log_.trace.gpus;
  const auto all_lack = [&](Samples GpuTrace::*series) {
    return !gpus.empty() && std::all_of(gpus.begin(), gpus.end(),
                                        [&](const GpuTrace& gpu) { return (gpu.*series).empty(); });
  };
  if (all_lack(&GpuTrace::util)) note("found no GPU utilisation in the log, so it is not judged");
  if (all_lack(&GpuTrace::memory_mib) && all_lack(&GpuTrace::memory_percent))
    note("found no GPU memory in bytes in the log, so it is not judged");
  if (has_changing_total_)
    note("a card's total memory changes, so its mean is used; is that column memory.free?");
  log_.format = std::move(format);
  return std::move(log_);
}

}  // namespace muster::gpu_logs

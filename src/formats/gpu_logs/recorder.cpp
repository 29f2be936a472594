#include "formats/gpu_logs/recorder.h"

#include <algorithm>
#include <cmath>

namespace muster::gpu_logs {
namespace {

using enum Quantity;

// Times up to this are taken to count from the program's start already.
constexpr double kLatestStart = 60;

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

}  // namespace

void Recorder::add_gpu(int index, double time, const Reading& reading) {
  Card& card = cards_[index];
  GpuTrace& gpu = card.trace;
  const size_t row = gpu.sample_count++;
  if (gpu.time.empty()) origin_ = std::fmin(origin_, time);
  append(gpu.time, row, time);
  append(gpu.util, row, either(reading[kUtil], reading[kEngineActive]));
  append(gpu.memory_mib, row,
         either(reading[kMemoryUsed], reading[kMemoryTotal] - reading[kMemoryFree]));
  append(gpu.power_watts, row, reading[kPower]);
  append(gpu.throttled, row, reading[kThrottled]);
  if (reading[kShared] > 0) gpu.includes_others = true;
  if (reading[kMemoryTotal] > 0) {
    add_total(card, reading[kMemoryTotal]);
  } else if (const double sum = reading[kMemoryUsed] + reading[kMemoryFree]; sum > 0) {
    gpu.total_mib = sum;
  }
}

void Recorder::add_total(Card& card, double total) {
  const double expected = total * static_cast<double>(card.count_of_totals);
  if (std::abs(card.sum_of_totals - expected) > 0.02 * expected) has_changing_total_ = true;
  card.sum_of_totals += total;
  card.trace.total_mib = card.sum_of_totals / static_cast<double>(++card.count_of_totals);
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
  append(host.memory_mib, row, reading[kHostMemory]);
  append(host.read, row, reading[kRead]);
  append(host.written, row, reading[kWritten]);
  append(host.received, row, reading[kReceived]);
  append(host.sent, row, reading[kSent]);
}

void Recorder::note(std::string text) {
  std::vector<std::string>& notes = log_.notes;
  if (std::find(notes.begin(), notes.end(), text) == notes.end()) notes.push_back(std::move(text));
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
  straighten(log_.trace.host.time);
  for (auto& [index, card] : cards_) {
    card.trace.index = index;
    straighten(card.trace.time);
    log_.trace.gpus.push_back(std::move(card.trace));
  }
  if (has_changing_total_)
    note("a card's total memory changes, so its mean is used; is that column memory.free?");
  log_.format = std::move(format);
  return std::move(log_);
}

}  // namespace muster::gpu_logs

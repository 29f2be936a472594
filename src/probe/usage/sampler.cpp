#include "probe/usage/sampler.h"

#include <algorithm>

#include "base/strings.h"
#include "os/events.h"
#include "os/file.h"
#include "os/limits.h"
#include "os/process_table.h"

namespace muster {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kHour = 3600;
constexpr double kIdleUtil = 2;  // Percent, as of a card that drives a display.

double own_peak_mebibytes() {
  const std::string status = os::read_file("/proc/self/status").value_or("");
  return static_cast<double>(os::proc_entry(status, "\nVmHWM:").value_or(0)) / 1024;
}

double output_between(const TreeEffort& before, const TreeEffort& now) {
  const int64_t bytes = now.written_bytes - before.written_bytes;
  return carries_data(now.write_calls - before.write_calls, bytes) ? static_cast<double>(bytes) : 0;
}

// Where the driver cannot tell whose load a card has, it counts as the task's.
Activity activity_between(const TreeEffort& before, const TreeReading& reading,
                          const UsageRow& row) {
  const TreeEffort& now = reading.effort;
  return {
      .length = std::chrono::round<Duration>(std::chrono::duration<double>(row.length)),
      .cpu_seconds = to_seconds(std::max(now.cpu_time - before.cpu_time, Duration())),
      .processes = static_cast<int>(reading.pids.size()),
      .has_moved_data = now.storage_bytes > before.storage_bytes || output_between(before, now) > 0,
      .has_used_gpu = std::ranges::any_of(
          row.gpus, [](const auto& gpu) { return gpu[UsageRow::kUtil] > kIdleUtil; }),
      .is_runnable = now.runnable > 0,
      .is_suspended = now.suspended > 0};
}

}  // namespace

Sampler::Sampler(const Options& options)
    : began_(options.began),
      sampled_(os::now()),
      tree_(options.root),
      gpus_(options.cards.empty()
                ? std::nullopt
                : std::optional<GpuMeter>(std::in_place, options.cards, options.owns_cards)),
      may_use_any_card_(options.may_use_any_card),
      log_(gpus_ ? gpus_->indices() : std::vector<int>(), options.most_rows),
      traffic_(read_traffic()),
      most_cpus_(os::usable_cpus()),
      usable_cpus_(most_cpus_) {}

// The kernel does not count traffic by process, so this is the whole machine's.
Sampler::Traffic Sampler::read_traffic() {
  const auto text = os::read_file("/proc/net/dev");
  if (!text) return {};
  Traffic traffic{0, 0};
  for (const std::string_view line : split(*text, '\n')) {
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos || trim(line.substr(0, colon)) == "lo") continue;
    std::vector<std::string_view> fields = split(line.substr(colon + 1), ' ');
    std::erase(fields, "");
    if (fields.size() < 9) continue;
    traffic.received += parse_number(fields[0]).value_or(0);
    traffic.sent += parse_number(fields[8]).value_or(0);
  }
  return traffic;
}

void Sampler::sample() {
  const Instant now = os::now();
  const double length = to_seconds(now - std::exchange(sampled_, now));
  if (length <= 0) return;
  const TreeReading reading = tree_.read();
  const TreeCounters before = std::exchange(counters_, reading.counters);
  const Traffic earlier = std::exchange(traffic_, read_traffic());
  // An interface that is removed takes its counts with it.
  const auto rate = [&](double to, double from) { return to < from ? NAN : (to - from) / length; };

  UsageRow row{
      .end = to_seconds(now - began_),
      .length = length,
      .host = {rate(counters_.user_seconds, before.user_seconds),
               rate(counters_.system_seconds, before.system_seconds),
               reading.busiest_seconds / length, static_cast<double>(reading.waiting_for_disk),
               static_cast<double>(reading.memory.count) / kMebibyte,
               rate(counters_.read_bytes, before.read_bytes),
               rate(counters_.written_bytes, before.written_bytes),
               rate(traffic_.received, earlier.received), rate(traffic_.sent, earlier.sent), NAN,
               reading.has_launcher ? 1.0 : 0.0, NAN, NAN, NAN},
      .gpus = gpus_ ? gpus_->read(reading) : std::vector<UsageRow::GpuValues>()};
  add_threads(reading, row);
  // The first count includes what earlier commands of this process have written.
  if (log_.whole().length > 0)
    row.host[UsageRow::kOutput] = output_between(effort_, reading.effort) / length;
  log_.add(row);
  activity_ = activity_between(std::exchange(effort_, reading.effort), reading, row);
  if (may_use_any_card_ && !activity_.shows_work()) activity_.has_used_gpu = uses_any_card(reading);
}

void Sampler::add_threads(const TreeReading& reading, UsageRow& row) {
  if (const std::optional<ThreadReading> threads = threads_.read(reading.processes)) {
    row.host[UsageRow::kReadyThreads] = threads->ready;
    if (threads->libraries)
      row.host[UsageRow::kLibraries] = static_cast<double>(threads->libraries->count) / kMebibyte;
    if (threads->allowed_cpus) usable_cpus_ = std::min(*threads->allowed_cpus, most_cpus_);
  }
  row.host[UsageRow::kUsableCpus] = usable_cpus_;
}

// A card on which the command has no memory is busy with someone else's work.
bool Sampler::uses_any_card(const TreeReading& reading) {
  if (!all_gpus_) all_gpus_.emplace(std::vector<std::string>(), false);
  return std::ranges::any_of(all_gpus_->read(reading), [](const UsageRow::GpuValues& gpu) {
    return gpu[UsageRow::kUtil] > kIdleUtil && gpu[UsageRow::kGpuMemory] > 0;
  });
}

int Sampler::drop_unused_cards() {
  int count = 0;
  for (size_t place = gpus_ ? gpus_->indices().size() : 0; place-- > 0;) {
    if (gpus_->may_be_used(place)) continue;
    log_.drop_gpu(place);
    ++count;
  }
  return count;
}

void Sampler::add_to(Usage& usage, double seconds) const {
  const UsageRow& whole = log_.whole();
  if (whole.length == 0) return;
  // The kernel's peak catches what falls between two samples. But it starts at that of the process
  // that a command was forked from, and so says nothing unless it is clearly higher.
  if (const double sampled = whole.host[UsageRow::kMemory]; sampled > 0) {
    const double kernels = usage[Usage::kPeakMemory];
    const bool is_own = kernels > 1.05 * own_peak_mebibytes();
    usage.set(Usage::kPeakMemory, is_own ? std::max(kernels, sampled) : sampled);
  }
  usage.set(Usage::kHostReceived, whole.host[UsageRow::kReceived] * whole.length / kMebibyte);
  usage.set(Usage::kHostSent, whole.host[UsageRow::kSent] * whole.length / kMebibyte);
  if (log_.context().is_launcher()) usage.set(Usage::kLauncher, 1);
  if (whole.gpus.empty()) return;

  UsageRow::GpuValues sums{};
  double peak = NAN;
  for (const UsageRow::GpuValues& gpu : whole.gpus) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += gpu[i];
    peak = std::fmax(peak, gpu[UsageRow::kGpuMemory]);
  }
  usage.set(Usage::kGpuUtil, sums[UsageRow::kUtil] / static_cast<double>(whole.gpus.size()));
  usage.set(Usage::kPeakGpuMemory, peak);
  usage.set(Usage::kGpuEnergy, sums[UsageRow::kPower] * seconds / kHour);
  if (sums[UsageRow::kShared] > 0) usage.set(Usage::kGpuShared, 1);
}

}  // namespace muster

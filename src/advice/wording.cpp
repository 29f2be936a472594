#include "advice/wording.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/units.h"

namespace muster::advice {

namespace {

constexpr double kLongestTrace = 1e11;  // Seconds. A Duration holds that.

}  // namespace

std::string size_text(double mib) { return format_bytes({std::llround(mib * (1 << 20))}); }

std::string size_out_of(double used_mib, double total_mib) {
  std::string used = size_text(used_mib);
  const std::string total = size_text(total_mib);
  const size_t unit = used.find(' ');
  if (total.ends_with(used.substr(unit))) used.resize(unit);
  return used + " of " + total;
}

std::string time_text(double seconds) {
  return format_duration(Duration(std::llround(std::min(seconds, kLongestTrace) * 1e6)));
}

std::optional<double> length_of(const Trace& trace) {
  double seconds = trace.host.time.empty() ? 0 : trace.host.time.back();
  for (const GpuTrace& gpu : trace.gpus) {
    if (!gpu.time.empty()) seconds = std::max(seconds, gpu.time.back());
  }
  return seconds > 0 && seconds < kLongestTrace ? std::optional(seconds) : std::nullopt;
}

std::string length_text(const Trace& trace) {
  const std::optional<double> seconds = length_of(trace);
  return seconds ? time_text(*seconds) : "";
}

std::string number_word(int number) {
  constexpr std::array kWords{"one", "two",   "three", "four", "five",
                              "six", "seven", "eight", "nine"};
  if (number < 1 || number > std::ssize(kWords)) return std::to_string(number);
  return kWords[static_cast<size_t>(number - 1)];
}

int64_t gib_to_reserve(double peak_mib) {
  return std::max<int64_t>(std::llround(std::ceil(peak_mib * 1.2 / kMibPerGib)), 1);
}

}  // namespace muster::advice

// Sizes and times, as types and as people write them.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace muster {

using Duration = std::chrono::microseconds;
using Timestamp = std::chrono::sys_time<Duration>;                             // For records.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;  // For timers.

constexpr Timestamp file_time(int64_t nanoseconds) {
  return Timestamp(Duration(nanoseconds / 1000));
}

constexpr double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

struct Bytes {
  int64_t count = 0;

  // Rounded up.
  constexpr int64_t mebibytes() const { return (count + (1 << 20) - 1) >> 20; }

  constexpr auto operator<=>(const Bytes&) const = default;
  constexpr Bytes operator+(Bytes other) const { return {count + other.count}; }
  constexpr Bytes operator-(Bytes other) const { return {count - other.count}; }
  constexpr Bytes& operator+=(Bytes other) { return *this = *this + other; }
  constexpr Bytes& operator-=(Bytes other) { return *this = *this - other; }
};

constexpr Bytes operator""_MiB(unsigned long long n) { return {static_cast<int64_t>(n << 20)}; }
constexpr Bytes operator""_GiB(unsigned long long n) { return {static_cast<int64_t>(n << 30)}; }

// "512M", "1.5G", "4 GiB", "4gb". Every unit is a power of 1024, as in Slurm and HTCondor.
// Throws UsageError; a number without a unit is refused.
Bytes parse_bytes(std::string_view text);

// "90s", "2h30m", "1.5h", "200ms", "1-12:00:00", "12:00:00". Throws UsageError; a number without a
// unit is refused, and so is "10:30", which Slurm and a clock read differently.
Duration parse_duration(std::string_view text);

std::string local_time(Timestamp time, const char* format = "%F %T");  // As by strftime().
std::string format_bytes(Bytes bytes);                                 // "512 MiB", "3.1 GiB"
std::string format_duration(Duration duration);  // "0.3s", "42s", "5m07s", "2h30m", "1d12h"

}  // namespace muster

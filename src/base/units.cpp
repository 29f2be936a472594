#include "base/units.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <optional>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;

struct Quantity {
  double number;
  std::string unit;  // In lower case.
};

// Removes a number and the letters after it from the front of `text`.
std::optional<Quantity> take_quantity(std::string_view& text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = parse_number(text.substr(0, digits));
  if (!number) return std::nullopt;
  text = trim(text.substr(digits));
  const size_t letters = std::find_if_not(text.begin(), text.end(), is_letter) - text.begin();
  Quantity quantity{*number, to_lower(text.substr(0, letters))};
  text = trim(text.substr(letters));
  return quantity;
}

std::optional<double> bytes_in(std::string_view unit) {
  if (unit == "b") return 1;
  if (unit.empty()) return std::nullopt;
  const size_t power = std::string_view("kmgtp").find(unit[0]);
  const std::string_view rest = unit.substr(1);
  const bool known = rest.empty() || rest == "b" || rest == "i" || rest == "ib";
  if (power == std::string_view::npos || !known) return std::nullopt;
  return std::pow(1024.0, static_cast<double>(power + 1));
}

std::optional<double> seconds_in(std::string_view unit) {
  if (unit == "ms") return 0.001;
  if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
  if (unit == "s" || unit == "sec" || unit == "second") return 1;
  if (unit == "m" || unit == "min" || unit == "minute") return kMinute;
  if (unit == "h" || unit == "hr" || unit == "hour") return kHour;
  if (unit == "d" || unit == "day") return kDay;
  return std::nullopt;
}

// "2h30m"
std::optional<double> seconds_from_units(std::string_view text) {
  double total = 0;
  do {
    const std::optional<Quantity> part = take_quantity(text);
    const std::optional<double> scale = part ? seconds_in(part->unit) : std::nullopt;
    if (!scale) return std::nullopt;
    total += part->number * *scale;
  } while (!text.empty());
  return total;
}

// "H:M:S", or Slurm's "D-H", "D-H:M" and "D-H:M:S".
std::optional<double> seconds_from_clock(std::string_view text) {
  const std::vector<std::string_view> halves = split(text, '-');
  std::vector<std::string_view> fields = split(halves.back(), ':');
  const bool has_days = halves.size() == 2;
  if (halves.size() > 2 || fields.size() > 3 || (!has_days && fields.size() != 3)) {
    return std::nullopt;
  }
  fields.insert(fields.begin(), has_days ? halves[0] : "0");
  constexpr std::array kScales{kDay, kHour, kMinute, 1.0};
  double total = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::optional<int64_t> value = parse_integer(fields[i]);
    if (!value) return std::nullopt;
    total += static_cast<double>(*value) * kScales[i];
  }
  return total;
}

}  // namespace

Bytes parse_bytes(std::string_view text) {
  text = trim(text);
  std::string_view rest = text;
  const std::optional<Quantity> size = take_quantity(rest);
  if (size && rest.empty() && size->unit.empty()) {
    throw UsageError(fmt::format("the size '{}' has no unit", text),
                     fmt::format("write {0}M or {0}G", text));
  }
  const std::optional<double> scale = size && rest.empty() ? bytes_in(size->unit) : std::nullopt;
  if (!scale || size->number * *scale > 0x1p60) {
    throw UsageError(fmt::format("'{}' is not a size", text),
                     "write a number and K, M, G or T, as in 512M or 1.5G");
  }
  return {std::llround(size->number * *scale)};
}

Duration parse_duration(std::string_view text) {
  text = trim(text);
  if (parse_number(text).value_or(-1) >= 0 && is_digit(text.back())) {
    throw UsageError(fmt::format("the time '{}' has no unit", text),
                     fmt::format("write {0}s, {0}m or {0}h", text));
  }
  const bool is_clock = text.find_first_of(":-") != std::string_view::npos;
  const std::optional<double> total =
      is_clock ? seconds_from_clock(text) : seconds_from_units(text);
  if (!total || *total > 36500 * kDay) {
    throw UsageError(fmt::format("'{}' is not a length of time", text),
                     "write it like 90s, 2h30m, 12:00:00 or 1-12:00:00");
  }
  return Duration(std::llround(*total * 1e6));
}

std::string local_time(Timestamp time, const char* format) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), format, ::localtime_r(&seconds, &parts))};
}

std::string format_bytes(Bytes bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  auto value = static_cast<double>(bytes.count);
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  const bool whole = value >= 100 || std::lround(value * 10) % 10 == 0;
  return fmt::format("{:.{}f} {}", value, whole ? 0 : 1, kUnits[unit]);
}

std::string format_duration(Duration duration) {
  const double exact = to_seconds(duration);
  const int64_t seconds = std::llround(exact);
  if (exact < 9.95) return fmt::format("{:.1f}s", exact);
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  if (seconds < 86400) return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d{:02}h", seconds / 86400, seconds / 3600 % 24);
}

}  // namespace muster

// Dates and times as loggers write them. Private to this module.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace muster::gpu_logs {

constexpr double kDay = 24 * 3600;

// Seconds since 1970, or since midnight where there is no date. Takes "2024/11/23 12:23:29.950",
// ISO 8601, "20241123 12:23:29", "12:23:29" and what `date` prints. The zone is passed over.
std::optional<double> parse_clock(std::string_view text);

// Like parse_clock(), but only for a line that holds a whole date and no table cells.
std::optional<double> parse_date_line(std::string_view line);

// Reads times that start as spreadsheets write dates: "3/14/2025 10:00", "03-04-25 10:00". Only the
// time between rows matters, so the order of day, month and year need not be known: from each row
// to the next, the reader takes the shortest step that any order allows.
class ShortDates {
 public:
  std::optional<double> read(std::string_view text);  // Nothing for another form.

 private:
  using Readings = std::array<std::optional<double>, 3>;

  Readings previous_;
  std::optional<double> time_;
};

}  // namespace muster::gpu_logs

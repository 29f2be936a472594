// The dates and times that a loop writes between the rounds of a log. Private to this module.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/gpu_logs/clock.h"
#include "formats/gpu_logs/columns.h"

namespace muster::gpu_logs {

// Takes what Unix's `date` prints; Windows' `date /T`, `time /T`, `echo %date% %time%` and
// Get-Date; and the header of gpustat. The date and the time may have a line each, in either order.
class DateLines {
 public:
  // Gives false, and changes nothing, for any other line.
  bool read(std::string_view line);

  double time() const { return time_; }              // In seconds. NaN until a line has given one.
  const std::string& host() const { return host_; }  // Of the last line that named one.

  // Whether `line` ends as a row of figures may: "10:00:05,12", or "1740823205".
  static bool resembles_row(std::string_view line);

 private:
  struct Stamp {
    std::optional<double> midnight;
    std::optional<double> time_of_day;
  };

  std::optional<Stamp> parse(std::string_view line);
  std::optional<Stamp> parse_local(std::string_view line);
  std::optional<double> midnight_in(std::string_view date);
  void advance(const Stamp& stamp);

  ShortDates short_dates_;
  double day_ = 10'000 * kDay;   // The last midnight. Any will do for a log without dates.
  std::optional<double> shift_;  // From the log's dates to day_, once it has given a date.
  double time_ = kUnknown;
  std::string host_;
};

}  // namespace muster::gpu_logs

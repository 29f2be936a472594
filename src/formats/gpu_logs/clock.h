// Dates and times as loggers write them. Private to this module.
#pragma once

#include <optional>
#include <string_view>

namespace muster::gpu_logs {

// Seconds since 1970, or since midnight where there is no date. Takes "2024/11/23 12:23:29.950",
// ISO 8601, "20241123 12:23:29", "12:23:29" and what `date` prints. The zone is passed over.
std::optional<double> parse_clock(std::string_view text);

// The same, but only for a line that holds a whole date and no table cells.
std::optional<double> parse_date_line(std::string_view line);

}  // namespace muster::gpu_logs

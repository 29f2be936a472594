#include "formats/gpu_logs/clock.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "base/strings.h"

namespace muster::gpu_logs {
namespace {

// Takes up to eight digits from the front.
std::optional<int> take_number(std::string_view& text) {
  size_t length = 0;
  int value = 0;
  for (; length < std::min<size_t>(text.size(), 8) && is_digit(text[length]); ++length)
    value = value * 10 + (text[length] - '0');
  text.remove_prefix(length);
  return length > 0 ? std::optional(value) : std::nullopt;
}

// Takes "12:23" or "12:23:29.950" from the front.
std::optional<double> take_time_of_day(std::string_view& text) {
  const std::optional<int> hours = take_number(text);
  if (!hours || !text.starts_with(':')) return std::nullopt;
  text.remove_prefix(1);
  const std::optional<int> minutes = take_number(text);
  std::optional<double> seconds = 0;
  // Excel shows a time with a fraction as minutes and seconds, and saves what it shows: 23:29.9.
  if (minutes && text.size() > 1 && text.front() == '.' && is_digit(text[1]))
    return *hours * 60 + *minutes + parse_number(text).value_or(0);
  if (text.starts_with(':')) {
    const size_t end = std::min(text.find_first_not_of("0123456789.", 1), text.size());
    seconds = parse_number(text.substr(1, end - 1));
    text.remove_prefix(end);
  }
  if (!minutes || !seconds || *hours > 24 || *minutes > 59) return std::nullopt;
  const std::string half = to_lower(trim(text).substr(0, 2));
  const int hour = half == "am" ? *hours % 12 : half == "pm" ? *hours % 12 + 12 : *hours;
  return hour * 3600 + *minutes * 60 + *seconds;
}

std::optional<int> month_named_in(std::string_view text) {
  constexpr std::array<std::string_view, 12> kMonths = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                        "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  if (std::count_if(text.begin(), text.end(), is_letter) < 3) return std::nullopt;
  for (size_t i = 0; i < kMonths.size(); ++i) {
    if (text.find(kMonths[i]) != std::string_view::npos) return static_cast<int>(i) + 1;
  }
  return std::nullopt;
}

std::vector<int> numbers_in(std::string_view text) {
  std::vector<int> numbers;
  numbers.reserve(3);
  while (!text.empty()) {
    if (const std::optional<int> number = take_number(text)) {
      numbers.push_back(*number);
    } else {
      text.remove_prefix(1);
    }
  }
  return numbers;
}

std::optional<double> midnight_of(int year, int month, int day) {
  if (year < 1970 || year > 9999 || month > 12 || day > 31) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) * kDay;
}

// `before` and `after` are the text around the time of day. "03/04/2025" is refused as ambiguous.
std::optional<double> parse_date(std::string_view before, std::string_view after) {
  const std::vector<int> n = numbers_in(before);
  if (const std::optional<int> month = month_named_in(before)) {
    if (n.size() == 2) return midnight_of(n[1], *month, n[0]);
    const std::vector<int> later = numbers_in(after);
    if (n.size() == 1 && !later.empty()) return midnight_of(later.back(), *month, n[0]);
    return std::nullopt;
  }
  if (n.size() == 1) return midnight_of(n[0] / 10000, n[0] / 100 % 100, n[0] % 100);
  if (n.size() != 3) return std::nullopt;
  const bool day_first = n[2] > 31 && before.find('.') != std::string_view::npos;
  return day_first ? midnight_of(n[2], n[1], n[0]) : midnight_of(n[0], n[1], n[2]);
}

}  // namespace

std::optional<double> parse_clock(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  size_t start = colon;
  while (start > 0 && colon - start < 2 && is_digit(text[start - 1])) --start;

  std::string_view rest = text.substr(start);
  const std::optional<double> time = take_time_of_day(rest);
  if (!time || start == 0) return time;
  const std::optional<double> date = parse_date(text.substr(0, start), rest);
  return date ? std::optional(*date + *time) : std::nullopt;
}

std::optional<double> ShortDates::read(std::string_view text) {
  const size_t first = text.find_first_not_of("0123456789");
  const size_t blank = text.find(' ');
  if (first == 0 || first > 2 || blank == kNowhere || !is_one_of(text[first], "/-."))
    return std::nullopt;
  const std::vector<int> n = numbers_in(text.substr(0, blank));
  const std::string clock = replace_all(std::string(trim(text.substr(blank))), ",", ".");
  std::string_view rest = clock;
  const std::optional<double> time = take_time_of_day(rest);
  if (n.size() != 3 || !time) return std::nullopt;

  const auto year = [](int number) { return number < 100 ? number + 2000 : number; };
  Readings readings{midnight_of(year(n[2]), n[1], n[0]), midnight_of(year(n[2]), n[0], n[1]),
                    midnight_of(year(n[0]), n[1], n[2])};
  std::optional<double> any;
  std::optional<double> step;
  for (size_t order = 0; order < readings.size(); ++order) {
    if (!readings[order]) continue;
    any = *readings[order] += *time;
    if (!previous_[order]) continue;
    const double since = *readings[order] - *previous_[order];
    if (!step || std::abs(since) < std::abs(*step)) step = since;
  }
  if (!any) return std::nullopt;
  previous_ = readings;
  time_ = step ? time_.value() + *step : *any;
  return time_;
}

std::optional<double> parse_date_line(std::string_view line) {
  if (line.size() > 60 || line.find_first_of(",;|\t") != std::string_view::npos)
    return std::nullopt;
  const std::optional<double> time = parse_clock(line);
  return time && *time > 2 * kDay ? time : std::nullopt;
}

}  // namespace muster::gpu_logs

#include "formats/gpu_logs/date_lines.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "formats/gpu_logs/fields.h"

namespace muster::gpu_logs {
namespace {

constexpr size_t kLongestDateLine = 160;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kDecoration = " ,-_=#*[]";

// In the notation of shape_of().
constexpr std::array<std::string_view, 9> kDateShapes = {"n/n/Y",  // 03/01/2025
                                                         "n/n/n",  // 01-03-25
                                                         "Y/n/n",  // 2025-03-01
                                                         "Ywnwn",  // 2025年3月1日
                                                         "n/w/Y",  // 01-Mar-2025
                                                         "n/w/n",  // 01-Mar-25
                                                         "wn,Y",   // March 1, 2025
                                                         "nwY",    // 1 de marzo de 2025
                                                         "n/wY"};  // 1. März 2025

struct HalfOfDay {
  std::string_view mark, in_english;
};

constexpr HalfOfDay kHalvesOfDay[] = {{"am", "am"},   {"pm", "pm"},    {"a.m.", "am"},
                                      {"p.m.", "pm"}, {"a. m.", "am"}, {"p. m.", "pm"},
                                      {"上午", "am"}, {"下午", "pm"},  {"午前", "am"},
                                      {"午後", "pm"}, {"오전", "am"},  {"오후", "pm"}};

// A '?' is what became of a letter in a code page other than UTF-8.
bool is_letter_of_any_script(char c) {
  return is_letter(c) || c == '?' || static_cast<signed char>(c) < 0;
}

std::string_view undecorated(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kDecoration), text.size()));
  return text.substr(0, text.find_last_not_of(kDecoration) + 1);
}

// 'Y' stands for a year, 'n' for one or two digits, 'w' for words, '/' for any of "/-." that
// follows closely, and '!' for what no date has.
std::string shape_of(std::string_view text) {
  std::string shape;
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_digit(text[i])) {
      const size_t length = std::min(text.find_first_not_of(kDigits, i), text.size()) - i;
      shape += length <= 2 ? 'n' : length == 4 && text.substr(i, 2) == "20" ? 'Y' : '!';
      i += length - 1;
    } else if (is_letter_of_any_script(text[i])) {
      if (!shape.ends_with('w')) shape += 'w';
    } else if (is_one_of(text[i], "/-.") && i > 0 && text[i - 1] != ' ') {
      shape += '/';
    } else if (text[i] != ' ') {
      shape += text[i] == ',' ? ',' : '!';
    }
  }
  return shape;
}

// The day of the week may stand before or after the date.
bool is_shaped_as_date(std::string_view text) {
  const std::string shape = shape_of(text);
  return std::ranges::any_of(kDateShapes, [&](std::string_view date) {
    const size_t at = shape.find(date);
    if (at == kNowhere) return false;
    const std::string before = shape.substr(0, at);
    const std::string after = shape.substr(at + date.size());
    return (before.empty() || before == "w" || before == "w," || before == "w/") &&
           (after.empty() || after == "w" || after == "w/" || after == "/");
  });
}

// Takes "PM" or its like from the text on either side of a time. Gives "am", "pm" or nothing.
std::string_view take_half_of_day(std::string_view& before, std::string_view& after) {
  for (const auto& [mark, in_english] : kHalvesOfDay) {
    if (to_lower(after.substr(0, mark.size())) == mark) {
      after.remove_prefix(mark.size());
      return in_english;
    }
    if (!is_letter(mark.front()) && before.ends_with(mark)) {
      before.remove_suffix(mark.size());
      return in_english;
    }
  }
  return {};
}

// Takes the time from either end of `text`, and leaves the rest.
std::optional<double> take_time(std::string_view& text) {
  const size_t colon = text.find(':');
  const size_t start = text.substr(0, colon).find_last_not_of(kDigits) + 1;
  size_t end = std::min(text.find_first_not_of("0123456789:", colon), text.size());
  if (end - colon != 3 && end - colon != 6) return std::nullopt;
  if (end - colon == 6 && end + 1 < text.size() && is_one_of(text[end], ".,") &&
      is_digit(text[end + 1]))
    end = std::min(text.find_first_not_of(kDigits, end + 1), text.size());
  if (colon - start > 2) return std::nullopt;

  std::string clock = replace_all(std::string(text.substr(start, end - start)), ",", ".");
  std::string_view before = trim(text.substr(0, start));
  std::string_view after = trim(text.substr(end));
  clock += take_half_of_day(before, after);
  if (!before.empty() && !after.empty()) return std::nullopt;
  text = undecorated(before.empty() ? after : before);
  return parse_clock(clock);
}

// What `date +%s` prints, with or without a fraction.
std::optional<double> parse_epoch(std::string_view line) {
  const bool has_ten_digits = std::min(line.find_first_not_of(kDigits), line.size()) == 10;
  return has_ten_digits && line.starts_with('1') ? parse_number(line) : std::nullopt;
}

// gpustat's header is "node1   Sat Mar  1 10:00:00 2025  550.54.15". Old ones lack the version.
std::string_view take_host(std::string_view& line) {
  const size_t blank = line.find(' ');
  if (blank == kNowhere || line.find("  ") != blank) return {};
  const std::string_view host = line.substr(0, blank);
  std::string_view date = trim(line.substr(blank));
  if (const size_t gap = date.rfind("  "); gap != kNowhere && date.find(':', gap) == kNowhere)
    date = date.substr(0, gap);
  // On Windows the date is "2025-03-01 10:00:00".
  const bool is_gpustats = date.find(' ') == 10 || (date.find(' ') == 3 && is_letter(date.front()));
  if (!is_gpustats || host.ends_with(':') || !parse_date_line(date)) return {};
  line = date;
  return host;
}

}  // namespace

bool DateLines::resembles_row(std::string_view line) {
  const size_t last = line.find_last_not_of(kDigits);
  return parse_epoch(line) || (last != kNowhere && line[last] == ',');
}

bool DateLines::read(std::string_view line) {
  if (line.size() > kLongestDateLine || std::ranges::count(line, ',') > 2) return false;
  const std::string_view host = take_host(line);
  const std::optional<Stamp> stamp = parse(line);
  if (!stamp) return false;
  if (!host.empty()) host_ = host;
  advance(*stamp);
  return true;
}

std::optional<DateLines::Stamp> DateLines::parse(std::string_view line) {
  if (const std::optional<Stamp> stamp = parse_local(line)) return stamp;
  // A row of `dmon -o DT` starts with a date too, but its cells stand far apart.
  if (is_digit(line.front()) && line.find("  ") != kNowhere) return std::nullopt;
  std::optional<double> time = parse_date_line(line);
  if (!time) time = parse_epoch(line);
  if (!time) return std::nullopt;
  const double time_of_day = std::fmod(*time, kDay);
  return Stamp{*time - time_of_day, time_of_day};
}

// A date, a time or both, as any of Windows' regional settings write them.
std::optional<DateLines::Stamp> DateLines::parse_local(std::string_view line) {
  if (line.ends_with(',') || line.ends_with(" -")) return std::nullopt;  // A row's empty cell.
  std::string_view text = undecorated(line);
  Stamp stamp;
  if (text.find(':') != kNowhere) {
    stamp.time_of_day = take_time(text);
    if (!stamp.time_of_day) return std::nullopt;
    if (text.empty()) return stamp;
  }
  if (!is_shaped_as_date(text)) return std::nullopt;
  stamp.midnight = midnight_in(text);
  return stamp.midnight || stamp.time_of_day ? std::optional(stamp) : std::nullopt;
}

// Nothing for a month whose name is not English.
std::optional<double> DateLines::midnight_in(std::string_view date) {
  std::string digits(date);
  std::ranges::replace_if(
      digits, [](char c) { return !is_digit(c); }, ' ');
  const Words n = split_words(digits);
  if (n.size() == 3) {
    const std::string midnight = fmt::format("{}/{}/{} 00:00", n[0], n[1], n[2]);
    return n[0].size() == 4 ? parse_clock(midnight) : short_dates_.read(midnight);
  }
  std::string words(date);
  std::erase_if(words, [](char c) { return !is_letter(c); });
  const std::string_view century = n.back().size() == 2 ? "20" : "";
  return parse_clock(fmt::format("{} {} {}{} 00:00", n.front(), words, century, n.back()));
}

// A time without a date of its own is on the next day if it falls back by over half a day.
void DateLines::advance(const Stamp& stamp) {
  if (stamp.midnight && std::isnan(time_)) shift_ = 0;
  const bool is_dated = stamp.midnight && shift_;
  if (is_dated) day_ = *stamp.midnight + *shift_;
  if (stamp.time_of_day) {
    if (!is_dated && day_ + *stamp.time_of_day < time_ - kDay / 2) day_ += kDay;
    time_ = day_ + *stamp.time_of_day;
  }
  if (stamp.midnight && !shift_) shift_ = day_ - *stamp.midnight;
}

}  // namespace muster::gpu_logs

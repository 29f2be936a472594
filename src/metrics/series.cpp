#include "metrics/series.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster::metrics {
namespace {

constexpr size_t kLongestQuoted = 40;
constexpr std::string_view kMinusSign = "\u2212";

// "0.25,acc=0.9" ends at its comma, which "1,234" does not.
std::string_view first_field(std::string_view text) {
  for (const std::string_view separator : {",", ";", "|", "\uFF0C", "\u3002"}) {
    const size_t at = text.find(separator);
    if (at == kNowhere) continue;
    const std::string_view next = trim(text.substr(at + separator.size()));
    if (next.empty() || is_letter(next[0]) || (next[0] & 0x80) != 0) text = text.substr(0, at);
  }
  return text;
}

std::optional<double> read_number(std::string_view text) {
  if (const std::optional<double> number = parse_number(text)) return number;
  text = first_field(text);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n([{\"'"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \t\n)]}\"',;:.%|!") + 1);
  return parse_number(replace_all(std::string(text), kMinusSign, "-"));
}

}  // namespace

void Series::add_text(std::string_view text, std::string_view verb) {
  if (const std::optional<double> number = read_number(text)) {
    values.push_back(*number);
    return;
  }
  add_non_number(
      fmt::format("{} '{}', which is not a number", verb,
                  ellipsize(printable(text.substr(0, 8 * kLongestQuoted)), kLongestQuoted)));
}

void Series::settle(bool is_frame) {
  if (settled_ == values.size()) return;
  const std::optional<double> before = std::exchange(latest_, values.back());
  if (is_frame) {
    const auto is_same = [](double a, double b) {
      return a == b || (std::isnan(a) && std::isnan(b));
    };
    std::vector<double> frame(values.begin() + static_cast<ptrdiff_t>(settled_), values.end());
    values.resize(settled_);
    for (size_t i = 0; i < frame.size(); ++i) {
      const bool was_shown = (i < last_frame_.size() && is_same(frame[i], last_frame_[i])) ||
                             (frame.size() == 1 && before && is_same(frame[i], *before));
      if (!was_shown) values.push_back(frame[i]);
    }
    last_frame_ = std::move(frame);
  }
  settled_ = values.size();
}

std::vector<double> Series::take() {
  settled_ = 0;
  return std::exchange(values, {});
}

void Series::add_non_number(std::string why) {
  if (counts_only) {
    values.push_back(std::nan(""));
  } else {
    problem = std::move(why);
  }
}

}  // namespace muster::metrics

#include "text/numeral.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace muster {
namespace {

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// The separator of thousands that `text` starts with, if it does.
std::string_view separator_at(std::string_view text, char mark) {
  const std::array<std::string_view, 7> separators{
      mark == '.' ? "," : ".", " ", "\u00A0", "\u2009", "\u202F", "'", "\u2019"};
  const auto found = std::ranges::find_if(
      separators, [&](std::string_view separator) { return text.starts_with(separator); });
  return found == separators.end() ? "" : *found;
}

std::optional<std::string> read_with(std::string_view text, char mark) {
  std::string plain(text.substr(0, text.starts_with('-') || text.starts_with('+') ? 1 : 0));
  text.remove_prefix(plain.size());
  const std::string_view first = take_digits(text);
  plain += first;

  if (const std::string_view separator = separator_at(text, mark); !separator.empty()) {
    if (first.empty() || first.size() > 3 || first.front() == '0') return std::nullopt;
    while (text.starts_with(separator)) {
      text.remove_prefix(separator.size());
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return std::nullopt;
      plain += group;
    }
    if (text.find_first_of("eE") != std::string_view::npos) return std::nullopt;
  }
  if (text.starts_with(mark)) {
    plain += '.';
    text.remove_prefix(1);
  } else if (first.empty() || text.starts_with('.')) {
    return std::nullopt;
  }
  plain += text;
  return parse_number(plain) ? std::optional(plain) : std::nullopt;
}

}  // namespace

Numeral Numeral::of(std::string_view text) { return {read_with(text, '.'), read_with(text, ',')}; }

std::optional<DecimalMark> Numeral::shown_mark() const {
  if (with_point.has_value() == with_comma.has_value()) return std::nullopt;
  return with_point ? DecimalMark::kPoint : DecimalMark::kComma;
}

const std::string& Numeral::plain(DecimalMark mark) const {
  return shown_mark().value_or(mark) == DecimalMark::kPoint ? with_point.value()
                                                            : with_comma.value();
}

}  // namespace muster

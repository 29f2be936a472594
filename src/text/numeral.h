// Numbers as spreadsheets write them in different countries.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster {

enum class DecimalMark { kPoint, kComma };

// What a text means under each decimal mark, in the form that parse_number() takes. Thousands may
// be separated by the other mark, by any kind of space, or by apostrophes.
struct Numeral {
  std::optional<std::string> with_point;  // "1234" for "1,234".
  std::optional<std::string> with_comma;  // "1.234" for the same.

  static Numeral of(std::string_view text);

  bool is_number() const { return with_point || with_comma; }
  bool is_ambiguous() const { return with_point && with_comma && with_point != with_comma; }

  // The only mark that it can have been written with, as for "0,5" or "1,281,167".
  std::optional<DecimalMark> shown_mark() const;

  // Its reading under `mark`, or else its other one. It must be a number.
  const std::string& plain(DecimalMark mark = DecimalMark::kPoint) const;
};

}  // namespace muster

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
  std::optional<std::string> with_comma;  // "1.234" for "1,234".

  static Numeral of(std::string_view text);

  bool is_number() const { return with_point || with_comma; }
  bool is_ambiguous() const { return with_point && with_comma && with_point != with_comma; }

  // The decimal mark, where only one fits the text, as for "0,5" or "1,281,167".
  std::optional<DecimalMark> shown_mark() const;

  // The reading under `mark`, or else under the other mark. Requires is_number().
  const std::string& plain(DecimalMark mark = DecimalMark::kPoint) const;
};

}  // namespace muster

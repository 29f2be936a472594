#include "text/csv_cells.h"

#include "base/strings.h"

namespace muster::csv {

RawCell take_cell(std::string_view& text, char separator) {
  const auto ends_cell = [&](size_t at) {
    return at == text.size() || text[at] == separator || text[at] == '\n';
  };
  const auto past_blanks = [&](size_t at) {
    while (!ends_cell(at) && is_space(text[at])) ++at;
    return at;
  };
  text.remove_prefix(past_blanks(0));

  size_t close = text.starts_with('"') ? text.find('"', 1) : kNowhere;
  while (close != kNowhere && text.substr(close).starts_with("\"\""))
    close = text.find('"', close + 2);
  const bool is_quoted = close != kNowhere && ends_cell(past_blanks(close + 1));
  size_t end = is_quoted ? close : 0;
  while (!ends_cell(end)) ++end;

  const std::string_view written = trim(text.substr(0, end));
  text.remove_prefix(end);
  return {written.empty() ? text.substr(0, 0) : written, is_quoted};
}

}  // namespace muster::csv

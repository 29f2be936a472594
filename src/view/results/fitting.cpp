#include "view/results/fitting.h"

#include <algorithm>
#include <map>
#include <set>

#include "view/results/sheets.h"

namespace muster {
namespace {

constexpr size_t kFewestLogged = 2;
constexpr size_t kMostLogged = 32;

Places with_first_logged(const Results& results, Places columns, size_t count) {
  std::map<size_t, std::set<std::string_view>>
      seen;  // By step. A group has several columns of one.
  std::erase_if(columns, [&](size_t place) {
    const std::string& name = results.columns[place].logged;
    const auto has_it = [&](const ResultRow& row) { return row.has(place); };
    const auto row = name.empty() ? results.rows.end() : std::ranges::find_if(results.rows, has_it);
    if (row == results.rows.end()) return false;
    if (seen[row->step].size() < count) seen[row->step].insert(name);
    return !seen[row->step].contains(name);
  });
  return columns;
}

bool fits(const Results& results, const Places& columns, size_t width) {
  bool has_room = true;
  Output lines([&](std::string_view text) { has_room = has_room && fits_width(text, width); });
  write_sheets(sheets_of(results, columns), "table", Style(), lines);
  lines.flush();
  return has_room;
}

}  // namespace

Places fitting_columns(const Results& results, const Places& columns, size_t width) {
  Places best = with_first_logged(results, columns, kFewestLogged);
  for (size_t count = kFewestLogged + 1; best.size() < columns.size() && count <= kMostLogged;
       ++count) {
    Places more = with_first_logged(results, columns, count);
    if (!fits(results, more, width)) break;
    best = std::move(more);
  }
  return best;
}

}  // namespace muster

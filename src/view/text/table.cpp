#include "view/text/table.h"

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"

namespace muster {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kNarrowestCut = 12;

}  // namespace

Cell::Cell(std::string_view content, Ink cell_ink) : text(printable(content)), ink(cell_ink) {}

void Table::add_column(std::string_view heading, Align align) {
  headings_.emplace_back(heading, Ink::kBold);
  aligns_.push_back(align);
}

std::vector<size_t> Table::widths(const MadeRows& rows, size_t available) const {
  std::vector<size_t> widths(headings_.size(), 0);
  for (size_t place = 0; place < rows.count; ++place) {
    const std::vector<Cell> row = rows.make(place);
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i].text));
  }
  size_t total = 0;
  for (size_t i = 0; i < widths.size(); ++i) {
    if (widths[i] == 0) continue;
    widths[i] = std::max(widths[i], display_width(headings_[i].text));
    total += widths[i] + (total > 0 ? kGap : 0);
  }
  for (; total > available; --total) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < widths.size(); ++i) {
      const bool can_be_cut = aligns_[i] == Align::kLeft && widths[i] > kNarrowestCut;
      if (can_be_cut && (widest == nullptr || widths[i] > *widest)) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

std::string Table::render(const Style& style) const {
  const MadeRows rows{rows_.size(), [this](size_t row) { return rows_[row]; }};
  return text_of([&](Output& output) { write(rows, style, output); });
}

void Table::write(const MadeRows& rows, const Style& style, Output& output) const {
  const std::vector<size_t> column_widths = widths(rows, style.width);
  std::string& out = output.text();
  const auto add_line = [&](const std::vector<Cell>& row) {
    size_t owed = 0;  // Blanks, which are not written at the end of a line.
    for (size_t i = 0; i < row.size(); ++i) {
      if (column_widths[i] == 0) continue;
      std::string text = ellipsize(row[i].text, column_widths[i]);
      const size_t padding = column_widths[i] - display_width(text);
      const size_t blanks = text.size() - (text.find_last_not_of(' ') + 1);
      text.resize(text.size() - blanks);
      if (aligns_[i] == Align::kRight) owed += padding;
      if (!text.empty()) out.append(std::exchange(owed, 0), ' ') += style.paint(row[i].ink, text);
      owed += kGap + blanks + (aligns_[i] != Align::kRight ? padding : 0);
    }
    output.write("\n");
  };
  if (rows.count > 0 &&
      std::ranges::any_of(headings_, [](const Cell& heading) { return !heading.text.empty(); })) {
    add_line(headings_);
  }
  for (size_t row = 0; row < rows.count; ++row) add_line(rows.make(row));
}

bool fits_width(std::string_view text, size_t width) {
  return std::ranges::all_of(split(text, '\n'),
                             [&](std::string_view line) { return display_width(line) <= width; });
}

}  // namespace muster

#include <gtest/gtest.h>

#include "view/text/sheet.h"

namespace muster {
namespace {

std::vector<Cell> numbered_row(size_t row) {
  return {std::to_string(row * row), std::string(row % 17, 'x')};
}

// So many that the text is passed on in several parts, and the widest come last.
TEST(SheetRows, MadeRowsReadLikeKeptOnes) {
  constexpr size_t kRows = 5000;
  Sheet kept{"Squares", {{"square", true}, {"filler"}}};
  Sheet made = kept;
  for (size_t row = 0; row < kRows; ++row) kept.rows.push_back(numbered_row(row));
  made.rows.push_back(numbered_row(0));
  made.more = {kRows - 1, [](size_t row) { return numbered_row(row + 1); }};
  for (const char* format : {"table", "markdown", "latex"})
    EXPECT_EQ(sheets_text({made}, format, Style()), sheets_text({kept}, format, Style())) << format;
  EXPECT_TRUE(sheets_text({made}, "table", Style())
                  .starts_with("Squares\n  square  filler\n       0\n       1  x\n"));
}

}  // namespace
}  // namespace muster

#include "formats/jube/results/tables.h"

#include <gtest/gtest.h>

namespace muster::jube {
namespace {

Sheet sheet() {
  return {
      .headings = {{{.name = "n", .width = 3}},
                   {{.name = "t", .title = "time", .format = ".1f"}, "s"}},
      .rows = {{Cell{"1", Type::kInt}, Cell{"12.25", Type::kFloat}}, {Cell{"a\nb"}, std::nullopt}}};
}

TEST(Tables, Pretty) {
  EXPECT_EQ(table_text(sheet(), {.name = "x", .style = TableStyle::kPretty}),
            "x:\n"
            "|   n | time[s] |\n"
            "|-----|---------|\n"
            "|   1 |    12.2 |\n"
            "|   a |         |\n"
            "| b   |         |\n");
}

TEST(Tables, AlignedAndTransposed) {
  EXPECT_EQ(
      table_text(sheet(), {.style = TableStyle::kAligned, .separator = ";", .is_transposed = true}),
      "      n;   1;a b\n"
      "time[s];12.2;   \n");
}

TEST(Tables, AFormatConvertsWhatItCanAndLeavesTheRest) {
  EXPECT_EQ(formatted({"7"}, ".2e"), "7.00e+00");
  EXPECT_EQ(formatted({"7.9", Type::kFloat}, "03d"), "007");
  EXPECT_EQ(formatted({"7", Type::kInt}, "<3s"), "7  ");
  EXPECT_EQ(formatted({"nan", Type::kFloat}, "d"), "nan");
  EXPECT_EQ(formatted({"fast"}, ".2f"), "fast");
}

}  // namespace
}  // namespace muster::jube

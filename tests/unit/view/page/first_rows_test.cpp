#include <gmock/gmock.h>

#include "view/page/page.h"

namespace muster::page {
namespace {

TEST(FirstRows, GiveTheTableThatAllRowsGive) {
  constexpr size_t kBytes = 4000;
  Sheet all{"Rows", {{"id", true}, {"name"}}};
  FirstRows first(kBytes);
  for (int id = 0; id < 1000; ++id) {
    all.rows.push_back({std::to_string(id), std::string(id % 7, 'x')});
    first.offer([&] { return all.rows.back(); });
  }
  EXPECT_LT(first.rows.size(), 300);
  const std::string html =
      table({all.title, all.columns, first.rows}, {.bytes = kBytes, .further_rows = first.further});
  EXPECT_EQ(html, table(all, {.bytes = kBytes}));
  EXPECT_THAT(html, testing::HasSubstr("further rows are left out"));
}

}  // namespace
}  // namespace muster::page

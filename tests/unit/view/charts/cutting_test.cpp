#include <gmock/gmock.h>

#include "view/charts/charts.h"

namespace muster::charts {
namespace {

LineChart chart_of(const std::vector<std::vector<double>>& curves) {
  LineChart chart;
  for (const std::vector<double>& ys : curves) {
    Series& series = chart.series.emplace_back();
    for (const double y : ys)
      series.points.push_back({static_cast<double>(series.points.size()), y});
  }
  return chart;
}

TEST(CuttingOffStarts, LetsCloseEndsFillTheAxisAndKeepsTheSlope) {
  LineChart chart = chart_of({{0.1, 0.9, 0.92, 0.92}, {0.1, 0.91, 0.93, 0.935}});
  ASSERT_TRUE(cut_off_starts(chart));
  const std::vector<Point>& points = chart.series.front().points;
  EXPECT_TRUE(std::isnan(points[0].y));
  EXPECT_NEAR(points[1].y, 0.89, 1e-9);
  EXPECT_NEAR(points[1].x, 0.79 / 0.8, 1e-9);
  EXPECT_EQ(points.back().y, 0.92);
  EXPECT_THAT(draw(chart, ""), testing::HasSubstr(">0.93<"));
}

TEST(CuttingOffStarts, NeverHidesHowACurveEnds) {
  LineChart chart =
      chart_of({{0.1, 0.9, 0.92, 0.92}, {0.1, 0.9, 0.93, 0.935}, {0.1, 0.1, 0.1, 0.1}});
  EXPECT_FALSE(cut_off_starts(chart));
}

}  // namespace
}  // namespace muster::charts

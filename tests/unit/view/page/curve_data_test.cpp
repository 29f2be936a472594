#include "view/page/curve_data.h"

#include <gmock/gmock.h>

namespace muster::page {
namespace {

using testing::HasSubstr;

std::vector<charts::Point> rising(int count) {
  std::vector<charts::Point> points;
  points.reserve(count);
  for (int i = 0; i < count; ++i) points.push_back({i * 10.0, i * 1.0});
  return points;
}

std::string written(const Curves& curves, const std::string& key, bool has_succeeded = true) {
  std::string text;
  JsonWriter json(text);
  write_curves(json, curves, has_succeeded, {.charts = {key}});
  return text;
}

TEST(Stretches, CoverEveryValueOnceAndKeepTheEndsExact) {
  for (int count = 1; count < 40; ++count) {
    const std::vector<Stretch> stretches = stretches_of(rising(count), 7);
    EXPECT_EQ(stretches.size(), std::min(count, 7));
    double next = 0;
    for (const Stretch& stretch : stretches) {
      EXPECT_EQ(stretch.low, next);
      EXPECT_NEAR(stretch.mean, (stretch.low + stretch.high) / 2, 1e-9);
      next = stretch.high + 1;
    }
    EXPECT_EQ(stretches.front().mean, 0);
    EXPECT_EQ(stretches.back().mean, count - 1);
  }
}

TEST(Stretches, AValueThatIsNotFiniteIsLeftOutAndToldOf) {
  std::vector<charts::Point> points = rising(10);
  points[4].y = INFINITY;
  const Stretch middle = stretches_of(points, 3)[1];
  EXPECT_FALSE(middle.is_whole);
  EXPECT_NEAR(middle.mean, 32.0 / 7, 1e-12);
  EXPECT_EQ(middle.high, 8);
}

TEST(WrittenCurves, HaveTheDigitsInWhichTheirValuesDiffer) {
  EXPECT_THAT(written({{"m", {{0.123456789, 0.9}}}}, "m"), HasSubstr("[0.123457,0.9]"));
  EXPECT_THAT(written({{"m", {{1000000.01, 1000000.02}}}}, "m"),
              HasSubstr("[1000000.01,1000000.02]"));
  EXPECT_THAT(written({{"m", {{123456789, 1, NAN}}}}, "m"), HasSubstr("[123456789,1,null]"));
}

TEST(WrittenCurves, GoByACounterOnlyIfItWasPrintedAsOften) {
  const Curves curves = {{"epoch", {{0, 1, 2}}}, {"loss", {{5, 4}}}};
  EXPECT_THAT(written(curves, "loss"), HasSubstr(R"("axis":"values printed","x":[1,2])"));
  EXPECT_THAT(written(curves, "loss", false), HasSubstr(R"("axis":"epoch","x":[0,1])"));
}

TEST(WrittenCurves, AreMatchedWithAChosenAxisByTheirSteps) {
  const Curves curves = {
      {"loss", {.values = {5, 4}, .xs = {10, 30}, .axis = "step"}},
      {"tokens", {.values = {100, 200, 300}, .xs = {10, 20, 30}, .axis = "step"}}};
  EXPECT_THAT(written(curves, chart_key("loss", "tokens")),
              HasSubstr(R"("axis":"tokens","x":[100,300],"y":[5,4])"));
  EXPECT_EQ(written(curves, chart_key("loss", "absent")), "{}");
}

}  // namespace
}  // namespace muster::page

#include "model/metric_spec.h"

#include <cmath>

#include <gtest/gtest.h>

namespace muster {
namespace {

double reduced(const std::vector<double>& values, std::string_view how) {
  return reduce(values, parse_reduce(how).value_or(Reduce::kLast)).value_or(-1);
}

TEST(Reduce, EachNameDoesWhatItSays) {
  const std::vector<std::pair<std::string, double>> results{
      {"last", 2}, {"first", 4}, {"min", 1},
      {"max", 9},  {"mean", 4},  {"median", 3},
      {"sum", 16}, {"count", 4}, {"std", std::sqrt(38.0 / 3)}};
  for (const auto& [name, result] : results) {
    EXPECT_DOUBLE_EQ(reduced({4, 9, 1, 2}, name), result) << name;
  }
  EXPECT_EQ(reduced({4, 9, 1}, "median"), 4);
  EXPECT_EQ(reduced({4}, "std"), 0);
}

TEST(Reduce, NamesReadBack) {
  EXPECT_EQ(reduce_names().size(), 9);
  EXPECT_EQ(name_of(Reduce::kStd), "std");
  EXPECT_EQ(parse_reduce("average"), std::nullopt);
}

TEST(Reduce, NoValuesGiveNothingButACount) {
  EXPECT_EQ(reduce({}, Reduce::kSum), std::nullopt);
  EXPECT_EQ(reduce({}, Reduce::kCount), 0);
}

TEST(Reduce, OnlyMinAndMaxPassOverNan) {
  EXPECT_EQ(reduced({NAN, 2, 1}, "min"), 1);
  EXPECT_EQ(reduced({1, 2, NAN}, "max"), 2);
  EXPECT_TRUE(std::isnan(reduced({NAN}, "min")));
  EXPECT_TRUE(std::isnan(reduced({1, 2, NAN}, "median")));
}

}  // namespace
}  // namespace muster

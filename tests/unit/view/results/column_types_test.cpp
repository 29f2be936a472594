#include "view/results/column_types.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

ColumnType type_of_values(std::initializer_list<std::string_view> texts) {
  ParamType param;
  for (const std::string_view text : texts) param.add(text);
  return param.type();
}

TEST(ParamType, NumbersAreIntegersUnlessOneIsNot) {
  EXPECT_EQ(type_of_values({"0", "-3", "+4", "0", "9007199254740991"}), ColumnType::kInteger);
  EXPECT_EQ(type_of_values({"1", "0.50", ".25", "3e-4", "2.", "0e0"}), ColumnType::kFloat);
  EXPECT_EQ(type_of_values({"1e3"}), ColumnType::kFloat);
}

TEST(ParamType, BooleansAreNoNumbers) {
  EXPECT_EQ(type_of_values({"true", "False"}), ColumnType::kBoolean);
  EXPECT_EQ(type_of_values({"true", "1"}), ColumnType::kText);
  EXPECT_EQ(type_of_values({"0.5", "false"}), ColumnType::kText);
}

TEST(ParamType, OneValueThatANumberWouldChangeKeepsAllAsText) {
  for (const char* odd : {"007", "-01.5", "1_000", "0x10", "nan", "inf", "1e999", "1e-999", "",
                          " 1", "auto", "9007199254740993", "-99999999999999999999"}) {
    EXPECT_EQ(type_of_values({"1", odd, "2"}), ColumnType::kText) << odd;
    EXPECT_EQ(type_of_values({odd}), ColumnType::kText) << odd;
  }
}

TEST(ParamType, TwoSpellingsOfANumberStayApartUnlessOneHasAnExponent) {
  EXPECT_EQ(type_of_values({"3.1", "3.9", "3.10"}), ColumnType::kText);
  EXPECT_EQ(type_of_values({"1", "1.0"}), ColumnType::kText);
  EXPECT_EQ(type_of_values({"0.001", "1e-3", "1e-03"}), ColumnType::kFloat);
}

TEST(ParamType, QuotesMakeText) {
  ParamType param;
  param.add("1");
  param.add("2", Param::Form::kString);
  EXPECT_EQ(param.type(), ColumnType::kText);
}

TEST(ParamType, NullGoesWithEveryType) {
  ParamType param;
  for (const char* text : {"null", "1", "~"}) param.add(text);
  param.add("None", Param::Form::kComposite);
  EXPECT_EQ(param.type(), ColumnType::kInteger);
  EXPECT_THAT(param.nulls(), ElementsAre("None", "null", "~"));
}

TEST(ParamType, TheWordNullIsNoNull) {
  ParamType param;
  param.add("null", Param::Form::kString);
  param.add("null");
  EXPECT_EQ(param.type(), ColumnType::kText);
  EXPECT_THAT(param.nulls(), IsEmpty());
}

}  // namespace
}  // namespace muster

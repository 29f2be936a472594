#include "text/python/value.h"

#include <gtest/gtest.h>

namespace muster::python {
namespace {

TEST(Value, PlainTextIsANumberOrABooleanOnlyIfItReadsAsOne) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"010", "10"},        {"+5", "5"},
      {"-0", "0"},          {"1e-2", "0.01"},
      {"-.5", "-0.5"},      {"3.", "3.0"},
      {"TRUE", "True"},     {"false", "False"},
      {"no", "'no'"},       {"nan", "'nan'"},
      {"-inf", "'-inf'"},   {"0x10", "'0x10'"},
      {"1_0", "'1_0'"},     {"4G", "'4G'"},
      {"1.2.3", "'1.2.3'"}, {"", "''"},
      {"-", "'-'"},         {".", "'.'"},
      {" 1", "' 1'"},       {"1e", "'1e'"},
      {"1e999", "'1e999'"}, {"9223372036854775808", "'9223372036854775808'"}};
  for (const auto& [typed, meaning] : cases) {
    EXPECT_EQ(Value::from_plain(typed).repr(), meaning);
    EXPECT_EQ(Value::from_plain(typed).text(), typed);
  }
}

TEST(Value, FloatsPrintAsInPython) {
  EXPECT_EQ(Value::real(4).text(), "4.0");
  EXPECT_EQ(Value::real(0.0001).text(), "0.0001");
  EXPECT_EQ(Value::real(0.00002).text(), "2e-05");
  EXPECT_EQ(Value::real(1e16).text(), "1e+16");
  EXPECT_EQ(Value::real(0.1 + 0.2).text(), "0.30000000000000004");
}

TEST(Value, ReprEscapesWhatCannotBeShown) {
  EXPECT_EQ(Value::string("é\n\xff'").repr(), R"("é\n\xff'")");
}

TEST(Value, RepeatedKeyKeepsItsFirstPlaceAndItsLastValue) {
  const Value dict = Value::dict({{Value::integer(1), Value::string("a")},
                                  {Value::string("k"), Value()},
                                  {Value::real(1), Value::string("b")}});
  EXPECT_EQ(dict.repr(), "{1: 'b', 'k': None}");
  ASSERT_NE(dict.lookup(Value::boolean(true)), nullptr);
  EXPECT_EQ(dict.lookup(Value::boolean(true))->text(), "b");
  EXPECT_EQ(dict.lookup(Value::string("1")), nullptr);
  EXPECT_EQ(Value::dict({}).lookup(Value()), nullptr);
}

TEST(Value, SharedPartsWeighEachTimeTheyAppear) {
  const Value pair = Value::list({Value::integer(1), Value::integer(2)});
  const Value square = Value::tuple({pair, pair});
  EXPECT_EQ(square.weight(), 1 + 2 * pair.weight());
  EXPECT_EQ(square.depth(), 2);
}

}  // namespace
}  // namespace muster::python

#include "text/json.h"

#include <cmath>

#include <gmock/gmock.h>

namespace muster {
namespace {

using namespace std::string_literals;

TEST(JsonWriter, PutsInCommasEvenAfterTheOutputWasEmptied) {
  std::string out;
  JsonWriter writer(out);
  writer.begin_object().key("a").begin_array().integer(1).begin_object().end_object();
  EXPECT_EQ(out, R"({"a":[1,{})");
  out.clear();
  writer.null().end_array().key("b").boolean(true).key("c").raw("[]").end_object();
  EXPECT_EQ(out, R"(,null],"b":true,"c":[]})");
}

TEST(JsonWriter, WritesValidJsonForAnyTextAndNumber) {
  std::string out;
  JsonWriter(out).string("\"\\\n\x01中\xFF");
  EXPECT_EQ(out, "\"\\\"\\\\\\n\\u0001中\uFFFD\"");
  EXPECT_EQ(json_number(3), "3");
  EXPECT_EQ(json_number(0.1), "0.1");
  EXPECT_EQ(json_number(NAN), "null");
  EXPECT_EQ(json_number(-INFINITY), "null");
}

TEST(JsonReader, KeepsTheOrderOfKeysAndFindsTheLastOfRepeatedOnes) {
  const Json json = parse_json(R"({"b": 1, "a": ["\u4e2d", true], "b": -2.5})").value_or(Json{});
  ASSERT_THAT(json.keys, testing::ElementsAre("b", "a", "b"));
  EXPECT_EQ(json.find("b")->number, -2.5);
  EXPECT_EQ(json.find("a")->items.at(0).text, "中");
  EXPECT_EQ(json.find("a")->items.at(1).kind, Json::Kind::kBool);
  EXPECT_EQ(json.find("c"), nullptr);
}

TEST(JsonReader, TakesPythonsSpecialNumbersButNotInsideStrings) {
  const Json json = parse_json(R"(["\"NaN null", null, NaN, -Infinity])").value_or(Json{});
  ASSERT_EQ(json.items.size(), 4);
  EXPECT_EQ(json.items[0].text, "\"NaN null");
  EXPECT_EQ(json.items[1].kind, Json::Kind::kNull);
  EXPECT_TRUE(std::isnan(json.items[2].number));
  EXPECT_EQ(json.items[3].number, -INFINITY);
}

TEST(JsonReader, GivesZeroForAnIntegerThatDoesNotFit) {
  EXPECT_EQ(parse_json("-1798210876468150.5").value_or(Json{}).integer(), -1798210876468150);
  for (const char* text : {"9223372036854775808", "-1e30", "NaN", "Infinity"})
    EXPECT_EQ(parse_json(text).value_or(Json{.number = 1}).integer(), 0) << text;
}

TEST(JsonReader, GivesNothingForWhatIsNotJsonOrIsTooDeep) {
  for (const std::string& text : {""s, "{'a': 1}"s, "[1,]"s, "{} x"s, "1\0x"s,
                                  std::string(100'000, '[') + std::string(100'000, ']')}) {
    EXPECT_FALSE(parse_json(text)) << text.substr(0, 10);
  }
}

}  // namespace
}  // namespace muster

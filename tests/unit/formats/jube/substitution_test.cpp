#include "formats/jube/substitution.h"

#include <map>

#include <gtest/gtest.h>

#include "base/errors.h"
#include "formats/jube/replacement.h"

namespace muster::jube {
namespace {

std::string filled(std::string_view text) {
  static const std::map<std::string, std::string, std::less<>> values = {
      {"a", "1"}, {"n1", "nested"}, {"literal", "$$a"}, {"lone", "x$"}};
  return fill_in(text, [](std::string_view name) {
    const auto found = values.find(name);
    return found != values.end() ? std::optional(found->second) : std::nullopt;
  });
}

TEST(Substitution, ANameIsAsLongAsItCanBeUnlessBracesEndIt) {
  EXPECT_EQ(filled("$a ${a}_x $a_x $a.x"), "1 1_x $a_x 1.x");
  EXPECT_EQ(filled("${n$a}"), "nested");
}

TEST(Substitution, WhatIsTheShellsStays) {
  for (const char* text :
       {"$HOME", "$(date)", "$1", "${a:-z}", "${{ X }}", "5 $ each", "end$", "${a"}) {
    EXPECT_EQ(filled(text), text);
  }
}

TEST(Substitution, TwoDollarSignsGiveOneOnce) {
  EXPECT_EQ(filled("$$a $$$a $$$$a"), "$a $1 $$a");
  EXPECT_EQ(filled("$literal"), "$a");
  EXPECT_EQ(filled("${lone}a"), "x$a");
}

TEST(Replacement, TakesGroupsAndEscapesAsPythonDoes) {
  EXPECT_EQ(replace_matches("a=1 b=2", R"((?P<key>\w)=(\d))", R"(\2\g<1>\g<key>\t\\)"),
            "1aa\t\\ 2bb\t\\");
  EXPECT_EQ(replace_matches("abxd", "x*", "-"), "-a-b--d-");
  EXPECT_THROW(replace_matches("a", "a", R"(\1)"), Error);
}

}  // namespace
}  // namespace muster::jube

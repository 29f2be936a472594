// tests/e2e/formats/native/test_expressions.py checks agreement with Python in bulk. These tests
// cover the scope, and what differs from Python on purpose.
#include <gmock/gmock.h>

#include "text/python/fixtures.h"

namespace muster::python {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> referenced(std::string_view text) {
  const Expression expression = Expression::parse(text);
  std::vector<std::string> found;
  for (const Reference& use : expression.references()) {
    found.push_back(use.attribute.empty() ? use.name : use.name + "." + use.attribute);
    EXPECT_EQ(text.substr(use.offset, use.length), found.back());
  }
  return found;
}

TEST(Expression, OperatorsBindAsInPython) {
  EXPECT_EQ(printed("-2 ** 2, 2 ** -2, 2 ** 3 ** 2, 1 + 2 * 3 << 1"), "(-4, 0.25, 512, 14)");
  EXPECT_EQ(printed("not 1 == 2 and 3 > 2 > 1, -7 // 2, -7 % 2"), "(True, -4, 1)");
}

TEST(Expression, SideThatIsNotNeededIsNotEvaluated) {
  EXPECT_EQ(printed("0 and 1 / 0, 1 or 1 / 0, 2 if 1 else 1 / 0, 2 < 1 < 1 / 0"),
            "(0, 1, 2, False)");
}

TEST(Expression, MaySpanLinesWithoutBrackets) {
  EXPECT_EQ(printed("\n  'a' if false  # never\n  else 'b' \\\n + 'c'\n"), "bc");
}

TEST(Expression, TuplesAreKeysAndBooleansAreIndices) {
  EXPECT_EQ(printed("{('a', 1): [5, 6]}['a', 1][true]"), "6");
}

TEST(Expression, IsComparesTypeAndValue) {
  EXPECT_EQ(printed("'gpu' is 'gpu', 'a' is not 'b', 1 is True, 1 is 1.0"),
            "(True, True, False, False)");
}

TEST(Expression, IntegersAndFloatsCompareExactly) {
  EXPECT_EQ(printed("2 ** 53 + 1 == 2.0 ** 53, 2 ** 53 + 1 > 2.0 ** 53"), "(False, True)");
}

TEST(Expression, SpellingSurvivesUntilThereIsACalculation) {
  const Names names = Names().typed("v", "3.10").typed("n", "010");
  for (const char* kept : {"v", "str(v)", "f'{v}'", "'{}'.format(v)", "'%s' % v", "format(v)",
                           "join([v])", "min(v, 4)", "[v][0]"}) {
    EXPECT_EQ(printed(kept, names), "3.10") << kept;
  }
  for (const char* lost : {"v + 0", "+v", "float(v)", "abs(v)", "repr(v)", "f'{v:g}'"}) {
    EXPECT_EQ(printed(lost, names), "3.1") << lost;
  }
  EXPECT_EQ(printed("join([int(n), round(n), floor(n), abs(n)])", names), "10 10 10 10");
}

TEST(Expression, JoinTakesNumbersAndBooleans) {
  EXPECT_EQ(printed("'x'.join([1, 2.0, True, 'a'])"), "1x2.0xTruexa");
  EXPECT_EQ(printed("join(range(3)) + join((4, 5), separator=',')"), "0 1 24,5");
  EXPECT_EQ(mistake_in("join([[1]])").message,
            "join() needs strings, numbers or booleans, not a list");
  EXPECT_EQ(mistake_in("join('path')").message, "join() needs a list, not a string");
}

TEST(Expression, PathFunctionsTakeAPathApart) {
  const auto parts = [](const char* path) {
    return printed("dirname(p), basename(p), stem(p)", Names().typed("p", path));
  };
  EXPECT_EQ(parts("data//a.tar.gz"), "('data', 'a.tar.gz', 'a.tar')");
  EXPECT_EQ(parts("/.bashrc"), "('/', '.bashrc', '.bashrc')");
  EXPECT_EQ(parts("v1.2/run"), "('v1.2', 'run', 'run')");
  EXPECT_EQ(parts("data/"), "('data', '', '')");
  EXPECT_EQ(parts("007"), "('', '007', '007')");
}

TEST(Expression, MathFunctionsNeedNoPrefix) {
  EXPECT_EQ(printed("sqrt(16), ceil(log2(5))"), "(4.0, 3)");
}

TEST(Expression, IntegerOverflowIsAnError) {
  const Names names =
      Names().set("top", Value::integer(INT64_MAX)).set("low", Value::integer(INT64_MIN));
  for (const char* text : {"top + 1", "low - 1", "top * 2", "-low", "abs(low)", "low // -1",
                           "2 ** 63", "1 << 63", "int(1e19)", "round(top, -1)", "sum([top, 1])",
                           "9223372036854775808", "int('9' * 20)", "enumerate('ab', top)"}) {
    EXPECT_THAT(mistake_in(text, names).message, HasSubstr("64-bit")) << text;
  }
  EXPECT_EQ(
      printed("(-2) ** 63 == low, low % -1, len(range(low, top, top)), 'ab'[low:top:top]", names),
      "(True, 0, 3, 'a')");
}

TEST(Scope, LongestDottedNameWinsAndTheRestAreKeys) {
  const Names names =
      Names().set("a", value_of("{'b': 1, 'x': {'y': 2}}")).set("a.b", value_of("{'c': 3}"));
  EXPECT_EQ(printed("a.b.c, a.x.y, [a][0].b, [d.y for d in [a.x]]", names), "(3, 2, 1, [2])");
  EXPECT_EQ(mistake_in("a.x.z + 1", names).marked, "z");
}

TEST(Scope, NamesHideFunctionsExceptInACall) {
  EXPECT_EQ(printed("max(max, 1) + lambda", Names().typed("max", "7").typed("lambda", "1")), "8");
  EXPECT_FALSE(Expression::is_keyword("max"));
  EXPECT_FALSE(Expression::is_keyword("lambda"));
  EXPECT_TRUE(Expression::is_keyword("true"));
  EXPECT_TRUE(Expression::is_keyword("in"));
}

TEST(Scope, LoopVariablesHideNamesOnlyInsideTheLoop) {
  EXPECT_EQ(printed("[x for x in range(x)], x", Names().typed("x", "2")), "([0, 1], 2)");
  EXPECT_EQ(printed("[([y for y in range(x)], x) for x in (1, 2)]"), "[([0], 1), ([0, 1], 2)]");
}

TEST(Scope, WhatTheScopeThrowsPasses) {
  struct Broken : Scope {
    std::optional<Value> find(std::string_view /*name*/) const override { throw UsageError("no"); }
  };
  EXPECT_THROW(value_of("1 + len(x)", Broken()), UsageError);
}

TEST(References, ComeInTheOrderOfTheText) {
  EXPECT_THAT(referenced("[a + x for x in b.c.d if e.upper()] + [f'{g:{h}}', x]"),
              ElementsAre("a", "b.c", "e", "g", "h", "x"));
}

TEST(References, LeaveOutFunctionsAndTheirVariables) {
  EXPECT_THAT(referenced("sorted(map(int, a), key=lambda v: v * len + math.sqrt(math.pi))"),
              ElementsAre("a", "len"));
}

}  // namespace
}  // namespace muster::python

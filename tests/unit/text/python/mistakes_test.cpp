#include <gmock/gmock.h>

#include "text/python/fixtures.h"

namespace muster::python {
namespace {

using ::testing::HasSubstr;

struct Case {
  const char* text;
  const char* marked;
  const char* message;  // A part of it.
  const char* hint;     // A part of it.
};

template <typename Action>
void expect_mistakes(Action action, const std::vector<Case>& cases) {
  for (const Case& expected : cases) {
    SCOPED_TRACE(expected.text);
    const Mistake mistake = mistake_from(expected.text, action);
    EXPECT_EQ(mistake.marked, expected.marked);
    EXPECT_THAT(mistake.message, HasSubstr(expected.message));
    EXPECT_THAT(mistake.hint, HasSubstr(expected.hint));
  }
}

void evaluate(std::string_view text) { value_of(text); }

TEST(Mistakes, HabitsFromOtherLanguagesGetPythonsSpelling) {
  expect_mistakes(Expression::parse, {
                                         {"a = 1", "=", "expected an operator", "'=='"},
                                         {"(a = 1)", "=", "expected ')'", "'=='"},
                                         {"a && b", "&&", "unexpected", "'and'"},
                                         {"a || b", "||", "unexpected", "'or'"},
                                         {"!a", "!", "unexpected", "'not'"},
                                         {"a ? b : c", "?", "unexpected", "a if condition else b"},
                                         {"$a + 1", "$", "unexpected", "without '$'"},
                                         {"“a”", "“", "unexpected", "plain quotes"},
                                         {"m == 4G", "G", "expected an operator", "'4G'"},
                                     });
}

TEST(Mistakes, BrokenSyntaxIsMarkedWhereItBreaks) {
  expect_mistakes(Expression::parse, {
                                         {" ", "", "empty", ""},
                                         {"1 +", "+", "expected a value after '+'", "too soon"},
                                         {"a if b", "b", "expected 'else'", "both sides"},
                                         {"[(1, 2]", "(", "never closed", "')'"},
                                         {"1)", ")", "closes nothing", ""},
                                         {"'abc", "'", "never closed", "end it"},
                                         {"'\\x4'", "\\x4", "escape", "2 hexadecimal digits"},
                                         {"1 + 010", "010", "not a number", "leading zeros"},
                                         {"x in {1, 2}", "{", "no sets", "list"},
                                         {"f'a{b +}'", "+", "expected a value", ""},
                                         {"f'a{b'", "{", "never closed", "{x:.3f}"},
                                         {"f'a}'", "}", "closes nothing", "'}}'"},
                                         {"lambda x: x", "x", "expected an operator", "key="},
                                     });
}

TEST(Mistakes, WrongCallsAreFoundBeforeAnythingIsEvaluated) {
  expect_mistakes(
      Expression::parse,
      {
          {"1 + rond(x)", "rond", "unknown function", "did you mean 'round'?"},
          {"math.sqr(x)", "math.sqr", "unknown function", "'sqrt'"},
          {"map(itn, x)", "itn", "unknown function", "'int'"},
          {"x.uper()", "uper", "unknown method", "'upper'"},
          {"upper(x)", "upper", "unknown function", "x.upper()"},
          {"os.path.basename(x)", "basename", "unknown method", "basename(x)"},
          {"1 + round()", "round()", "needs the argument 'number'", "round(number, ndigits=None)"},
          {"x.upper(1)", "upper(1)", "too many arguments", "x.upper()"},
          {"sorted(x, reversed=1)", "sorted(x, reversed=1)", "no argument 'reversed'", "reverse="},
          {"round(1, number=2)", "round(1, number=2)", "twice", ""},
          {"max(x, key=d.get)", "d.", "cannot be passed", "lambda"},
          {"raw(x)", "raw", "whole of a hole", "{{ raw("},
      });
}

TEST(Mistakes, FailedOperationIsMarkedAndExplained) {
  expect_mistakes(
      evaluate,
      {
          {"1 + adam", "adam", "unknown name 'adam'", "quotes"},
          {"0 < 1 <= '2'", "<=", "cannot compare an integer with a string", "'2' is a string"},
          {"2 * 3 + 'a'", "+", "between an integer and a string", "str()"},
          {"1 + 4 // 0", "//", "division by zero", "if b else"},
          {"2.0 ^ 3", "^", "works on integers", "'**'"},
          {"1 not in 'a'", "not in", "cannot look for", "list"},
          {"1 + [1][2]", "[1][2]", "out of range for 1 item", "-1"},
          {"[1][2 / 2]", "[1][2 / 2]", "must be an integer", "'//'"},
          {"{'small': 1}['smal']", "{'small': 1}['smal']", "no key 'smal'", "'small'"},
          {"{'1': 2}[1]", "{'1': 2}[1]", "no key 1", "'1', which is a string"},
          {"(1).upper()", "upper()", "an integer has no method 'upper'", "str()"},
          {"int('1.5')", "int('1.5')", "not an integer", "int(float(x))"},
          {"[x for x in 3]", "3", "cannot loop", "range(3)"},
          {"[a for a, b in [[1]]]", "a, b", "cannot unpack [1] into 2 names", ""},
          {"f'x{1.5:d}'", "{1.5:d}", "does not apply to a float", ".3f"},
          {"map(float, ['x'])", "float", "'x' is not a number", ""},
          {"(-8) ** 0.5", "**", "no real", "abs()"},
      });
}

std::string times(size_t count, std::string_view piece) {
  std::string out;
  for (size_t i = 0; i < count; ++i) out += piece;
  return out;
}

TEST(Limits, LongChainsAndLargeSweepsAreWithinThem) {
  EXPECT_EQ(printed("1" + times(50'000, "+1")), "50001");
  EXPECT_EQ(printed(times(50'000, "0 or ") + "7"), "7");
  EXPECT_EQ(printed(times(150, "1 if 0 else ") + "7"), "7");
  EXPECT_EQ(printed("[2 * i for i in range(10 ** 6)][-1]"), "1999998");
  EXPECT_EQ(printed("[f'run{i}' for i in range(10 ** 6)][-1]"), "run999999");
  EXPECT_EQ(printed("'' * 10 ** 18, [] * 10 ** 18, (-1) ** 10 ** 18"), "('', [], 1)");
}

TEST(Limits, DeepNestingIsRefusedWithoutOverflowingTheStack) {
  constexpr size_t kMany = 20'000;
  for (const std::string& text :
       {times(kMany, "(") + "1" + times(kMany, ")"), times(kMany, "-") + "1",
        times(kMany, "not ") + "1", times(kMany, "2**") + "1", times(kMany, "1 if 0 else ") + "1",
        "x" + times(kMany, "[0]"), "x" + times(kMany, ".y"), "x" + times(kMany, ".strip()"),
        "[1" + times(kMany, " for x in y") + "]",
        "[1 for " + times(kMany, "(") + "x" + times(kMany, ")") + " in y]",
        "[x for x in [1]" + times(40, " for x in [[[[[[[x]]]]]]]") + "]"}) {
    EXPECT_THAT(mistake_in(text).message, HasSubstr("nested too deeply")) << text.substr(0, 30);
  }
}

TEST(Limits, HugeResultsAreRefusedBeforeTheyAreBuilt) {
  for (const char* text :
       {"'a' * 10 ** 12", "'1'.zfill(10 ** 12)", "f'{1:999999999999}'", "'%999999999999d' % 1",
        "('a' * 10 ** 6).replace('a', 'b' * 10 ** 6)", "join(range(10 ** 5), 'a' * 10 ** 6)"}) {
    EXPECT_EQ(mistake_in(text).message, "the resulting text is too long") << text;
  }
  for (const char* text : {"range(10 ** 12)", "[0] * 10 ** 12", "list('a' * 3 * 10 ** 6)"}) {
    EXPECT_EQ(mistake_in(text).message, "the result has too many items") << text;
  }
  EXPECT_THAT(mistake_in("9 ** 9 ** 9").message, HasSubstr("64-bit"));
  EXPECT_EQ(mistake_in("format(1.0, '.9999f')").message, "the precision is too large");
  EXPECT_EQ(mistake_in(times(300'000, "1+") + "1").message, "the expression is too long");
}

TEST(Limits, EndlessWorkIsRefused) {
  for (const char* text : {"[0 for r in [range(9999)] for a in r for b in r for c in r if 0]",
                           "[[[0] * 9999] * 9999] * 9999", "sum([[0]] * 10 ** 5, [])",
                           "[-1 in r for r in [range(10 ** 5)] for i in r]"}) {
    EXPECT_EQ(mistake_in(text).message, "the expression takes too much work") << text;
  }
}

}  // namespace
}  // namespace muster::python

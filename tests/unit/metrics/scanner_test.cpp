#include "metrics/scanner.h"

#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "base/errors.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsNan;

const MetricSpec kLoss{.pattern = R"(loss=\s*(\S+))"};

MetricScanner scanner_for(const MetricSpec& spec) {
  return MetricScanner(MetricPatterns({&spec, 1}));
}

struct Found {
  std::vector<double> values;
  std::string problem;

  bool operator==(const Found&) const = default;
};

Found scan(const MetricSpec& spec, std::string_view text, size_t piece = SIZE_MAX) {
  MetricScanner scanner = scanner_for(spec);
  for (; !text.empty(); text.remove_prefix(std::min(piece, text.size()))) {
    scanner.feed(text.substr(0, piece));
  }
  scanner.finish();
  return {scanner.take_series(0), scanner.problem(0)};
}

std::vector<double> matches(std::string pattern, std::string_view text) {
  return scan({.pattern = std::move(pattern)}, text).values;
}

std::vector<double> at_path(std::string path, std::string_view text) {
  return scan({.json = std::move(path)}, text).values;
}

TEST(MetricScanner, EveryMatchIsAValue) {
  EXPECT_THAT(scan(kLoss, "loss=1 loss=2\n\xFF other\nloss=3").values, ElementsAre(1, 2, 3));
  EXPECT_THAT(matches(R"(a=(\d)|b=(\d))", "b=1 a=2\n"), ElementsAre(1, 2));
  EXPECT_THAT(matches(R"(\d*)", "中12 3\n"), ElementsAre(12, 3));
}

TEST(MetricScanner, MetricsAreNumberedAsTheirSpecs) {
  const std::vector<MetricSpec> specs{{.json = "a"}, kLoss, {.json = "b"}};
  MetricScanner scanner{MetricPatterns(specs)};
  scanner.feed("loss=2 {\"a\": 1, \"b\": 3}\n");
  for (size_t i = 0; i < 3; ++i) EXPECT_THAT(scanner.take_series(i), ElementsAre(i + 1));
}

TEST(MetricScanner, AValueShowsOnceItsLinesAreComplete) {
  for (const MetricSpec& spec : {kLoss, {.pattern = R"(Test\nloss=(\S+))"}}) {
    MetricScanner scanner = scanner_for(spec);
    scanner.feed("Test\nloss=0.2");
    EXPECT_THAT(scanner.take_series(0), IsEmpty());
    scanner.feed("5\r");
    EXPECT_THAT(scanner.take_series(0), ElementsAre(0.25));
  }
}

TEST(MetricScanner, ProgressBarsAndColoursDoNotHideValues) {
  EXPECT_THAT(matches(R"(^x=(\d+)$)",
                      "x=1\r\nx=2\rx=3\b\b\b\x1b[1;32mx\x1b(B=\x1b[0m4\x1b[K\n\x1b]0;title\ax=5\n"),
              ElementsAre(1, 2, 3, 4, 5));
}

TEST(MetricScanner, OnlyAPatternThatAsksForItSpansLines) {
  EXPECT_THAT(scan(kLoss, "loss=\n5\n").values, IsEmpty());
  EXPECT_THAT(matches(R"(x=([^,]+))", "x=1\nx=2\n"), ElementsAre(1, 2));
  EXPECT_THAT(matches(R"(x=\s*([^\n]+))", "x=\n1\n"), IsEmpty());
  EXPECT_THAT(matches(R"(Test\nx=(\d))", "Train\r\nx=1\r\nTest\r\nx=2\r\n"), ElementsAre(2));
  EXPECT_THAT(matches(R"((?s)Test.*?x=(\d))", "x=1\nTest\n\nx=2\nx=3\n"), ElementsAre(2));
  EXPECT_THAT(matches(R"((?s)Test.*x=(\d))", "x=1\nTest\n\nx=2\nx=3\n"), ElementsAre(3));
}

TEST(MetricScanner, ASpanningMatchIsBounded) {
  const auto with_gap = [](size_t gap) { return "Test" + std::string(gap, '\n') + "x=1\n"; };
  EXPECT_THAT(matches(R"((?s)Test.*?x=(\d))", with_gap(60'000)), ElementsAre(1));
  EXPECT_THAT(matches(R"((?s)Test.*?x=(\d))", with_gap(300'000)), IsEmpty());
}

TEST(MetricScanner, PunctuationAroundANumberIsPassedOver) {
  for (const std::string text : {"0.25,", "0.25)", "0.25%", "0.25.", "[0.25],", "'0.25'", "+.25",
                                 "2.5e-1;", "0.25,acc=1", "0.25，准确率"}) {
    EXPECT_THAT(scan(kLoss, "loss=" + text).values, ElementsAre(0.25)) << text;
  }
  EXPECT_THAT(scan(kLoss, "loss=NaN, loss=-inf loss=−2").values,
              ElementsAre(IsNan(), -INFINITY, -2));
}

TEST(MetricScanner, AmbiguousTextIsAProblemAndNeverANumber) {
  for (const std::string text :
       {"1,234", "12abc", "1.2.3", "3/10", "12:30", "1e", "0x10", "info", "5k"}) {
    const Found found = scan(kLoss, "loss=" + text);
    EXPECT_THAT(found.values, IsEmpty()) << text;
    EXPECT_EQ(found.problem, "matched '" + text + "', which is not a number");
  }
}

TEST(MetricScanner, AMatchLimitCostsOnlyItsLine) {
  const Found found =
      scan({.pattern = R"(^(?:a+)+=(\d)$)"}, "a=1\n" + std::string(60, 'a') + "b=0\na=2\n");
  EXPECT_THAT(found.values, ElementsAre(1, 2));
  EXPECT_THAT(found.problem, HasSubstr("too much work"));
}

TEST(MetricScanner, ABadPatternIsRefusedAtOnce) {
  EXPECT_THROW(scanner_for({.pattern = "loss=("}), TextError);
}

TEST(MetricScanner, AnEndlessLineIsReadInParts) {
  const Found found = scan(kLoss, "loss=1 " + std::string(5 << 20, '.') + " loss=2\nloss=3\n");
  EXPECT_THAT(found.values, ElementsAre(1, 2, 3));
  EXPECT_THAT(found.problem, HasSubstr("more than 1 MiB"));
}

TEST(MetricScanner, JsonLinesMayHaveAPrefixAndOtherLinesBetween) {
  EXPECT_THAT(at_path("eval.loss", R"(starting {
{"eval": {"loss": 1}}
{'eval': {'loss': 9}}
[12:00] INFO {"eval.loss": NaN, "note": "}"}
{"train": {"loss": 9}}
{"eval": {"loss":
{"eval": {"loss": "3"}}
{"eval": {"loss": 4}})"),
              ElementsAre(1, IsNan(), 3, 4));
}

TEST(MetricScanner, APrettyPrintedDocumentIsReadAsAWhole) {
  const std::string text = R"(done
{
  "runs": [
    {"top1": 1},
    {"top1": 2}
  ],
  "a.b": {"c": [3, 4.5]}, "ok": true
}
)";
  EXPECT_THAT(at_path("runs.top1", text), ElementsAre(1, 2));
  EXPECT_THAT(at_path("runs.0.top1", text), ElementsAre(1));
  EXPECT_THAT(at_path("runs.-1.top1", text), ElementsAre(2));
  EXPECT_THAT(at_path("runs.2.top1", text), IsEmpty());
  EXPECT_THAT(at_path("top1", text), IsEmpty());
  EXPECT_THAT(at_path("a.b.c", text), ElementsAre(3, 4.5));
  EXPECT_THAT(at_path("ok", text), ElementsAre(1));
  EXPECT_THAT(at_path("x", "[\n{\"x\": 1},\n{\"x\": 2}\n]"), ElementsAre(1, 2));
}

TEST(MetricScanner, JsonThatGivesNoNumberSaysWhy) {
  EXPECT_THAT(scan({.json = "x"}, R"({"x": null})").problem, HasSubstr("null"));
  EXPECT_THAT(scan({.json = "x"}, R"({"x": {"y": 1}})").problem, HasSubstr("an object"));

  std::string huge = "{\"x\": [\n";
  while (huge.size() < 9 << 20) huge += std::string(1000, ' ') + "1,\n";
  const Found found = scan({.json = "x"}, huge + "1]}\n{\"x\": 2}\n");
  EXPECT_THAT(found.values, ElementsAre(2));
  EXPECT_THAT(found.problem, HasSubstr("more than 8 MiB"));
}

TEST(MetricScanner, HowTheStreamIsCutMakesNoDifference) {
  const std::vector<std::string> parts{"loss=",    "\n",
                                       "\r\n",     "\r",
                                       " ",        "Test",
                                       "\b",       "中",
                                       "\x1b[31m", "{\n\"x\": 1}\n",
                                       "{",        std::string(200, '.')};
  std::mt19937 random(1);
  std::string text;
  while (text.size() < 400'000) {
    text += random() % 4 == 0 ? std::to_string(random() % 100) : parts[random() % parts.size()];
  }
  for (const MetricSpec& spec : {kLoss,
                                 {.pattern = R"(^(\d+)$)"},
                                 {.pattern = R"(Test\n+(\d+))"},
                                 {.pattern = R"((?s)Test.*?loss=(\d+))"},
                                 {.pattern = R"((?s)Test.*loss=(\d+))"},
                                 {.json = "x"}}) {
    const Found whole = scan(spec, text);
    EXPECT_GT(whole.values.size(), 1) << spec.pattern;
    for (const size_t piece : {1, 7, 4096}) {
      EXPECT_EQ(scan(spec, text, piece), whole) << spec.pattern << " in pieces of " << piece;
    }
  }
}

}  // namespace
}  // namespace muster

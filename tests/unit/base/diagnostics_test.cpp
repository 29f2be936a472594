#include "base/diagnostics.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::HasSubstr;

std::shared_ptr<const SourceFile> file_with(std::string text) {
  return std::make_shared<const SourceFile>(SourceFile{"a.yaml", std::move(text)});
}

TEST(Diagnostics, ShowThePlaceTheLineAndTheHintInFileOrder) {
  const auto file = file_with("a: 1\n名: bad\n");
  Diagnostics diagnostics;
  diagnostics.error({file, 10, 3}, "unknown '{}'", "bad").hint("try 'good'");
  diagnostics.warning({file, 0, 1}, "odd");
  EXPECT_EQ(diagnostics.render(),
            "a.yaml:1:1: warning: odd\n"
            "    1 | a: 1\n"
            "      | ^\n"
            "a.yaml:2:4: error: unknown 'bad'\n"
            "    2 | 名: bad\n"
            "      |     ^~~\n"
            "hint: try 'good'\n");
}

TEST(Diagnostics, OnlyErrorsAreThrown) {
  Diagnostics diagnostics;
  diagnostics.warning({}, "odd");
  EXPECT_NO_THROW(diagnostics.throw_if_errors());
  diagnostics.error({}, "bad");
  EXPECT_THROW(diagnostics.throw_if_errors(), InputError);
}

TEST(Diagnostics, OnePlaceIsReportedOnce) {
  const auto file = file_with("a\n");
  Diagnostics diagnostics;
  diagnostics.error({file, 0, 1}, "first").hint("kept");
  diagnostics.error({file, 0, 1}, "second").hint("dropped");
  ASSERT_EQ(diagnostics.all().size(), 1);
  EXPECT_EQ(diagnostics.all()[0].advice, "kept");
}

TEST(Diagnostics, ManyWarningsDoNotCrowdOutAnError) {
  Diagnostics diagnostics;
  for (int i = 0; i < 500; ++i) diagnostics.warning({}, "odd {}", i);
  diagnostics.error({}, "bad");
  EXPECT_EQ(diagnostics.all().size(), 101);
  EXPECT_THAT(diagnostics.render(), HasSubstr("error: bad\n(only the first 100"));
}

TEST(Diagnostics, ALongLineIsCutAroundTheCaret) {
  Diagnostics diagnostics;
  diagnostics.error({file_with(std::string(100'000, 'x')), 50'000, 1}, "bad");
  EXPECT_THAT(diagnostics.render(), HasSubstr("a.yaml:1:50001:"));
  EXPECT_LT(diagnostics.render().size(), 500);
}

TEST(SourceSpan, NarrowsToTheRightAppearanceOfAPiece) {
  const SourceSpan span{file_with("k: 'x ''y'' x'\n"), 3, 11};
  EXPECT_EQ(span.narrowed("x 'y' x", 6, 1).offset, 12);
  EXPECT_EQ(span.narrowed("absent", 0, 3).length, 11);
}

}  // namespace
}  // namespace muster

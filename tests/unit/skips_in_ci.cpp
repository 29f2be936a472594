// Linked into every test program. Under CI, a test that is skipped for something that CI should
// have installed has failed.

#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

namespace {

// Whether no installation can take away this reason for a skip.
bool is_beyond_ci(const std::string& reason) {
  return reason.find("corpus") != std::string::npos || reason.find("WSL") != std::string::npos;
}

class FailAvoidableSkips : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    const char* ci = std::getenv("CI");
    if (ci == nullptr || *ci == '\0') return;
    for (int i = 0; i < test.result()->total_part_count(); ++i) {
      const testing::TestPartResult& part = test.result()->GetTestPartResult(i);
      if (!part.skipped() || is_beyond_ci(part.message())) continue;
      ADD_FAILURE() << "CI must install what this test lacks";
      return;
    }
  }
};

[[maybe_unused]] const bool is_registered = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new FailAvoidableSkips);
  return true;
}();

}  // namespace

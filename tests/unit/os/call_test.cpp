#include "os/call.h"

#include <csignal>

#include <gtest/gtest.h>

namespace muster::os {
namespace {

Call shell(const std::string& script) { return {{"sh", "-c", script}}; }

TEST(Call, GivesBothOutputsWholeAndHowTheProgramEnded) {
  const Answer answer =
      call(shell("head -c 300000 /dev/zero; echo a >&2; echo b >/dev/stderr; exit 3"));
  EXPECT_EQ(answer.out.size(), 300000);
  EXPECT_EQ(answer.err, "a\nb\n");
  EXPECT_EQ(answer.exit_code, 3);
  EXPECT_EQ(call(shell("kill -9 $$")).signal, SIGKILL);
  EXPECT_EQ(call({{"no-such-program"}}).exit_code, 127);
}

TEST(Call, AProcessThatIsLeftBehindHoldsNothingUp) {
  const Answer answer = call(shell("sleep 600 & echo $!"));
  ASSERT_TRUE(answer.is_ok());
  EXPECT_EQ(::kill(std::stoi(answer.out), SIGKILL), 0);
}

TEST(Call, AHelperThatWritesAfterTheProgramHasEndedCanBeWaitedFor) {
  Call wrapped = shell("(while kill -0 $$ 2>/dev/null; do :; done; echo late) &");
  wrapped.awaits_helpers = true;
  EXPECT_EQ(call(wrapped).out, "late\n");
}

TEST(Call, AProgramThatTakesTooLongOrSaysTooMuchIsKilled) {
  Call slow = shell("sleep 600");
  slow.limit = std::chrono::milliseconds(1);
  EXPECT_TRUE(call(slow).is_late);
  const Answer flood = call({.argv = {"yes"}, .most_bytes = 1000});
  EXPECT_GT(flood.out.size(), 1000);
  EXPECT_FALSE(flood.is_ok());
}

}  // namespace
}  // namespace muster::os

#include "exec/cluster/ticket.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

TEST(Ticket, OneThatIsCutShortIsNeverBelieved) {
  const std::string text = encode(Ticket{.orders = {{.command = {.argv = {"rm", "-r", "a/b"}}}}});
  EXPECT_THAT(decode_tickets(text).at(0).order().command.argv,
              testing::ElementsAre("rm", "-r", "a/b"));
  for (size_t length = 0; length < text.size(); ++length)
    EXPECT_TRUE(decode_tickets(text.substr(0, length)).empty()) << length;
}

}  // namespace
}  // namespace muster

#include "worker/board_entry.h"

#include <gtest/gtest.h>

namespace muster {
namespace {

BoardEntry busy_entry() {
  const Instant then(Duration(7));
  const GpuClaim half{.share = {Share::kUnitsPerCard / 2}, .memory = 3_GiB, .is_alone = true};
  return {.claim = {.run = "/data/runs/a\n\nb",
                    .machine = {8, 64_GiB},
                    .cpu_ids = {0, 2},
                    .cards = 2,
                    .card_memory = 48_GiB,
                    .limit = {4, 32_GiB},
                    .last_start = then,
                    .held = {{{2, 1_GiB}, then, {{"GPU-1", half}}, true}},
                    .wanted = {{{3, 2_GiB},
                                then,
                                9,
                                {.count = 2, .share = Share::whole()},
                                {{.id = "GPU-1", .total = 20_GiB}, {.id = "GPU-2"}},
                                false,
                                true}},
                    .companions = {{.amount = {0, 5_GiB}, .cards = {{.id = "GPU-3"}}}}},
          .scope = "job 7",
          .journals = "/data/journals",
          .alone_until = then};
}

TEST(BoardEntry, ItIsReadBackAlsoWhereItWasWrittenOverALongerOne) {
  const std::string text = encode(busy_entry());
  const BoardEntry entry = decode_board_entry(text + "held cpus=1\n\n").value_or(BoardEntry());
  EXPECT_EQ(encode(entry), text);
  EXPECT_EQ(entry.claim.run, "/data/runs/a\n\nb");
  EXPECT_EQ(entry.claim.held.at(0).cards, busy_entry().claim.held[0].cards);
  EXPECT_EQ(entry.claim.wanted.at(0).cards.at(0).total, 20_GiB);
  EXPECT_EQ(entry.claim.wanted.at(0).cards.at(1).total, std::nullopt);
  EXPECT_TRUE(entry.claim.held[0].is_open_ended);
  EXPECT_TRUE(entry.claim.wanted[0].is_urgent);
  EXPECT_EQ(entry.claim.companions.at(0).cards.at(0).id, "GPU-3");
}

TEST(BoardEntry, OneThatIsCutOffIsNotBelieved) {
  const std::string text = encode(busy_entry());
  for (size_t size = 0; size < text.size(); ++size)
    EXPECT_FALSE(decode_board_entry(text.substr(0, size))) << size;
}

}  // namespace
}  // namespace muster

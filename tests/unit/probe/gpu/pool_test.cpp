#include "probe/gpu/pool.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/errors.h"
#include "base/strings.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::vector<GpuDevice> kAlike = {
    {"GPU-aa11", "A100", 0}, {"GPU-aa22", "A100", 1}, {"GPU-bb33", "A100", 2}};
const std::vector<GpuDevice> kMixed = {{"GPU-aa11", "T400", 0}, {"GPU-aa22", "A100", 1}};
const std::vector<GpuDevice> kSliced = {
    {"GPU-aa11", "A100", 0}, {"MIG-cc11", "A100 3g", 1, true}, {"MIG-cc22", "A100 1g", 1, true}};

// "LABEL@DEVICE" for each card, with "?" where there is no device.
std::string cards(const GpuPool& pool) {
  std::vector<std::string> words;
  words.reserve(pool.cards.size());
  for (const PoolCard& card : pool.cards) {
    words.push_back(card.label + "@" + (card.device ? std::to_string(*card.device) : "?"));
  }
  return join(words, " ");
}

GpuPool choose(const std::vector<GpuDevice>& devices, const PoolChoice& choice = {}) {
  return choose_pool(devices, "", choice);
}

GpuPool without_driver(const PoolChoice& choice) { return choose_pool({}, "no driver", choice); }

std::string refusal(const std::vector<GpuDevice>& devices, const PoolChoice& choice,
                    const std::string& driver_problem = "") {
  try {
    return "accepted " + cards(choose_pool(devices, driver_problem, choice));
  } catch (const UsageError& error) {
    return error.what() + ("; hint: " + error.hint());
  }
}

TEST(Pool, HoldsEveryDeviceByDefault) {
  const GpuPool pool = choose(kSliced);
  EXPECT_EQ(cards(pool), "0@0 MIG-cc11@1 MIG-cc22@2");
  EXPECT_EQ(pool.cards[0].id, "GPU-aa11");
  EXPECT_FALSE(pool.cards[0].is_slice);
  EXPECT_TRUE(pool.cards[1].is_slice);
  EXPECT_TRUE(pool.needs_pci_order);
  EXPECT_THAT(pool.notes, IsEmpty());
}

TEST(Pool, CardWithoutUuidIsKnownByItsIndex) {
  EXPECT_EQ(choose({{"", "K80", 3}}).cards.at(0).id, "index:3");
}

TEST(Pool, SaysWhyItIsEmpty) {
  EXPECT_EQ(without_driver({}).why_empty, "no driver");
  EXPECT_THAT(choose({}).why_empty, HasSubstr("finds no usable GPU"));
  EXPECT_THAT(choose(kAlike, {.visible = ""}).why_empty, HasSubstr("is empty"));
  EXPECT_THAT(choose(kAlike, {.visible = "-1,0"}).why_empty, HasSubstr("ends at '-1'"));
  EXPECT_EQ(cards(choose(kAlike, {.visible = ""})), "");
}

TEST(Pool, InheritedEntriesArePassedOnUnchanged) {
  const GpuPool pool = choose(kAlike, {.visible = "GPU-b,0,GPU-aa22"});
  EXPECT_EQ(cards(pool), "GPU-b@2 0@0 GPU-aa22@1");
  EXPECT_EQ(pool.cards[0].id, "GPU-bb33");
  EXPECT_FALSE(pool.needs_pci_order);
  EXPECT_EQ(cards(choose(kSliced, {.visible = "MIG-cc22"})), "MIG-cc22@2");
}

TEST(Pool, InheritedListEndsAtItsFirstInvalidEntry) {
  for (const std::string bad : {"3", "-1", "", "x", "GPU-aa", "GPU-ff", "2", "GPU-bb"}) {
    const GpuPool pool = choose(kAlike, {.visible = "2," + bad + ",0"});
    EXPECT_EQ(cards(pool), "2@2") << bad;
    EXPECT_THAT(pool.notes, ElementsAre(HasSubstr("ends at '" + bad + "'")));
  }
}

TEST(Pool, InheritedIndexOfUnlikeCardsIsKnownOnlyInPciOrder) {
  const GpuPool pool = choose(kMixed, {.visible = "1"});
  EXPECT_EQ(cards(pool), "1@?");
  EXPECT_THAT(pool.notes, ElementsAre(HasSubstr("PCI_BUS_ID")));
  EXPECT_EQ(cards(choose(kMixed, {.visible = "1", .order = "FASTEST_FIRST"})), "1@?");
  EXPECT_EQ(cards(choose(kMixed, {.visible = "1", .order = "PCI_BUS_ID"})), "1@1");
  EXPECT_EQ(cards(choose(kMixed, {.visible = "GPU-aa22"})), "GPU-aa22@1");
}

TEST(Pool, InheritedIndexOfASlicedCardIsItsFirstSlice) {
  EXPECT_EQ(cards(choose(kSliced, {.visible = "1", .order = "PCI_BUS_ID"})), "1@1");
}

TEST(Pool, OlderNameOfASliceIsKeptUnread) {
  const GpuPool pool = choose(kSliced, {.visible = "MIG-GPU-dd/1/1,MIG-GPU-dd/1/10"});
  EXPECT_EQ(cards(pool), "MIG-GPU-dd/1/1@? MIG-GPU-dd/1/10@?");
  EXPECT_THAT(pool.notes, ElementsAre(HasSubstr("no card under such a name")));
}

TEST(Pool, DevicesChoosesByIndexOrUuid) {
  const GpuPool pool = choose(kAlike, {.devices = "GPU-b, 0"});
  EXPECT_EQ(cards(pool), "2@2 0@0");
  EXPECT_TRUE(pool.needs_pci_order);
}

TEST(Pool, DevicesTakesTheIndexOfASlicedCardForItsSlices) {
  const GpuPool pool = choose(kSliced, {.devices = "1"});
  EXPECT_EQ(cards(pool), "MIG-cc11@1 MIG-cc22@2");
  EXPECT_FALSE(pool.needs_pci_order);
}

TEST(Pool, DevicesChoosesAmongInheritedCards) {
  const GpuPool pool = choose(kAlike, {.devices = "2,GPU-aa22", .visible = "1,GPU-b"});
  EXPECT_EQ(cards(pool), "GPU-b@2 1@1");
  EXPECT_FALSE(pool.needs_pci_order);
  EXPECT_EQ(cards(choose(kMixed, {.devices = "1", .visible = "0,1"})), "1@?");
  EXPECT_THAT(refusal(kAlike, {.devices = "0", .visible = "1,2"}),
              HasSubstr("'0' is not in CUDA_VISIBLE_DEVICES=1,2; hint: choose among 1, 2"));
  EXPECT_THAT(refusal(kAlike, {.devices = "0", .visible = ""}), HasSubstr("is empty"));
}

TEST(Pool, BadDevicesAreRefusedWithAHint) {
  EXPECT_THAT(refusal(kAlike, {.devices = "3"}), HasSubstr("'3'; hint: choose among 0, 1, 2"));
  EXPECT_THAT(refusal(kAlike, {.devices = "2,GPU-b"}), HasSubstr("repeats a GPU; hint: name"));
  EXPECT_THAT(refusal(kSliced, {.devices = "1,MIG-cc2"}), HasSubstr("repeats a GPU"));
  EXPECT_THAT(refusal(kAlike, {.devices = "GPU-aa"}), HasSubstr("more than one GPU; hint: give"));
  for (const char* list : {"", "0,", "-1", "0-2", "all", "GPU-", "99999999999999999999"}) {
    EXPECT_THAT(refusal(kAlike, {.devices = list}), HasSubstr("number or UUID; hint: write"));
  }
}

TEST(Pool, WithoutADriverNamedCardsAreTakenOnTrust) {
  const GpuPool chosen = without_driver({.devices = "1,MIG-cc"});
  EXPECT_EQ(cards(chosen), "1@? MIG-cc@?");
  EXPECT_EQ(chosen.cards[0].id, "index:1");
  EXPECT_TRUE(chosen.cards[1].is_slice);
  EXPECT_TRUE(chosen.needs_pci_order);
  EXPECT_EQ(chosen.why_empty, "");
  EXPECT_THAT(chosen.notes, ElementsAre(HasSubstr("no driver")));

  const GpuPool inherited = without_driver({.visible = "3,GPU-aa,none,4"});
  EXPECT_EQ(cards(inherited), "3@? GPU-aa@?");
  EXPECT_FALSE(inherited.needs_pci_order);
  EXPECT_EQ(cards(without_driver({.devices = "GPU-aa11", .visible = "3,GPU-aa"})), "GPU-aa@?");
}

TEST(Pool, WithoutADriverMistakesAreStillCaught) {
  EXPECT_THAT(refusal({}, {.devices = "1,01"}, "no driver"), HasSubstr("repeats"));
  EXPECT_THAT(refusal({}, {.devices = "GPU-a,GPU-ab"}, "no driver"), HasSubstr("repeats"));
  EXPECT_THAT(refusal({}, {.devices = "0", .visible = "1"}, "no driver"), HasSubstr("is not in"));
}

}  // namespace
}  // namespace muster

#include "probe/gpu/nvml.h"

#include <filesystem>

#include <gmock/gmock.h>

#include "fake_driver.h"

namespace muster {
namespace {

using testing::_;
using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Lt;
using testing::Optional;
using testing::SizeIs;
using testing::StartsWith;
using testing::UnorderedElementsAre;

using NvmlTest = FakeDriverTest;

auto computes(pid_t pid, std::optional<Bytes> memory) {
  return FieldsAre(pid, memory, true, false);
}
auto reads(bool is_lost, auto... fields) { return FieldsAre(is_lost, false, fields..., _); }
auto card(const char* name, int index) {
  return FieldsAre(StartsWith("GPU-"), name, index, false, _);
}

TEST_F(NvmlTest, IdleCardIsAllFreeApartFromTheReserve) {
  describe("card 24G reserve=1G name=Fake A100");
  const Nvml nvml;
  ASSERT_TRUE(nvml.works()) << nvml.problem();
  EXPECT_THAT(nvml.devices(), ElementsAre(card("Fake A100", 0)));
  EXPECT_THAT(nvml.read(0), reads(false, 23_GiB, 23_GiB, 0, Optional(IsEmpty())));
  EXPECT_THAT(nvml.notes(), IsEmpty());
}

TEST_F(NvmlTest, TellsCapabilitiesAndTheDriversVersion) {
  describe("card 8G capability=6.1\ncard 80G capability=12.0");
  const Nvml nvml;
  EXPECT_THAT(nvml.devices().at(0).capability, Optional(6.1));
  EXPECT_THAT(nvml.devices().at(1).capability, Optional(12.0));
  EXPECT_THAT(nvml.version(), FieldsAre("550.54.14", Optional(12040)));
}

TEST_F(NvmlTest, ReadingsFollowTheProcessesOfEachCard) {
  describe("card 24G\ncard 16G");
  const Nvml nvml;
  const pid_t pid = hold("--card 1 alloc 4G load 30 alloc 3G free 1G");
  EXPECT_EQ(nvml.read(0).free, 24_GiB);
  EXPECT_THAT(nvml.read(1),
              reads(false, 16_GiB, 10_GiB, 30, Optional(ElementsAre(computes(pid, 6_GiB)))));
  kill(pid);
  EXPECT_THAT(nvml.read(1), reads(false, 16_GiB, 16_GiB, 0, Optional(IsEmpty())));
}

TEST_F(NvmlTest, EachProcessIsListedOnceWithWhatItDoes) {
  describe("card 24G");
  const pid_t desktop = hold("--graphics alloc 1G");
  const pid_t client = hold("--mps alloc 2G");
  const pid_t both = hold("--graphics --compute alloc 3G");
  EXPECT_THAT(
      Nvml().read(0).processes,
      Optional(UnorderedElementsAre(FieldsAre(desktop, 1_GiB, false, true), computes(client, 2_GiB),
                                    FieldsAre(both, 3_GiB, true, true))));
}

TEST_F(NvmlTest, ProcessListsAreReadInEveryLayout) {
  describe("card 24G");
  std::vector<testing::Matcher<GpuProcess>> expected;
  for (int count = 1; count <= 4; ++count) {
    expected.emplace_back(computes(hold("alloc 5G"), 5_GiB));
    for (const std::string driver : {"current", "old", "only-v3", "r535", "r535-only-v3"}) {
      describe("card 24G\ndriver " + driver);
      EXPECT_THAT(Nvml().read(0).processes, Optional(testing::UnorderedElementsAreArray(expected)))
          << driver;
    }
  }
}

TEST_F(NvmlTest, ListThatGrowsBetweenCallsIsReadWhole) {
  describe("card 24G growing-list");
  EXPECT_THAT(Nvml().read(0).processes, Optional(SizeIs(900)));
}

TEST_F(NvmlTest, MemoryTakenDuringAReadingIsNotFree) {
  describe("card 24G growing-use");
  const pid_t stranger = hold("--card 0 alloc 8G");
  const Nvml nvml;  // Takes the first reading.
  EXPECT_THAT(nvml.read(0), reads(false, 24_GiB, 14_GiB, 0,
                                  Optional(UnorderedElementsAre(computes(stranger, 8_GiB),
                                                                computes(::getpid(), 2_GiB)))));
}

TEST_F(NvmlTest, OldDriverCountsItsReserveAsUsed) {
  describe("driver old\ncard 12G reserve=1G bus=9 name=B\ncard 12G bus=2 name=A");
  const Nvml nvml;
  EXPECT_THAT(nvml.devices(), ElementsAre(card("A", 0), card("B", 1)));
  EXPECT_THAT(nvml.read(1), reads(false, 12_GiB, 11_GiB, 0, _));
}

TEST_F(NvmlTest, CardsAreNumberedByPciAddress) {
  describe("card 8G bus=9 name=C\ncard 16G bus=2 name=A\ncard 24G bus=5 name=B");
  const Nvml nvml;
  EXPECT_THAT(nvml.devices(), ElementsAre(card("A", 0), card("B", 1), card("C", 2)));
  EXPECT_EQ(nvml.read(0).total, 16_GiB);
}

TEST_F(NvmlTest, WithoutEveryAddressTheDriversOrderStands) {
  describe("card 8G bus=9 name=A\ncard 8G no-pci no-uuid name=B");
  EXPECT_THAT(Nvml().devices(), ElementsAre(card("A", 0), FieldsAre("", "B", 1, false, _)));
}

TEST_F(NvmlTest, RefusedAndLostCardsAreSkippedAndNotNumbered) {
  describe("card 8G refused\ncard 8G name=A\ncard 8G lost\ncard 8G name=B");
  const Nvml nvml;
  EXPECT_THAT(nvml.devices(), ElementsAre(card("A", 0), card("B", 1)));
  EXPECT_THAT(nvml.notes(), ElementsAre(AllOf(HasSubstr("card 0"), HasSubstr("no permission")),
                                        AllOf(HasSubstr("card 2"), HasSubstr("stopped"))));
}

TEST_F(NvmlTest, CardCanBeLostLater) {
  describe("card 8G\ncard 8G");
  const Nvml nvml;
  describe("card 8G lost\ncard 8G");
  EXPECT_THAT(nvml.read(0), reads(true, std::nullopt, std::nullopt, std::nullopt, _));
  EXPECT_FALSE(nvml.read(1).is_lost);
}

TEST_F(NvmlTest, MissingReadingsAreUnknownAndNotedOnce) {
  describe(
      "card 8G no-utilisation no-processes\ncard 8G no-memory\n"
      "card 8G no-utilisation no-processes");
  const Nvml nvml;
  EXPECT_THAT(nvml.read(0), reads(false, 8_GiB, 8_GiB, std::nullopt, _));
  EXPECT_FALSE(nvml.read(0).processes.has_value());
  EXPECT_THAT(nvml.read(1), reads(false, std::nullopt, std::nullopt, 0, _));
  EXPECT_THAT(nvml.notes(),
              ElementsAre("GPU 1: the driver does not report memory",
                          "GPUs 0, 2: the driver does not report utilisation or processes"));
}

TEST_F(NvmlTest, UnavailableMemoryOfAProcessIsNotANumber) {
  describe("card 8G no-process-memory");
  const pid_t pid = hold("alloc 1G");
  const Nvml nvml;
  EXPECT_THAT(nvml.read(0).processes, Optional(ElementsAre(computes(pid, std::nullopt))));
  EXPECT_THAT(nvml.notes(), ElementsAre(HasSubstr("memory per process")));
}

TEST_F(NvmlTest, InAContainerTheCardsOwnFiguresStillHold) {
  describe("card 8G empty-processes\ncard 8G host-pids");
  const pid_t pid = hold("alloc 1G");
  const Nvml nvml;
  EXPECT_THAT(nvml.read(0), reads(false, 8_GiB, 7_GiB, 0, Optional(IsEmpty())));
  EXPECT_THAT(nvml.read(1).processes,
              Optional(ElementsAre(FieldsAre(testing::Ne(pid), 1_GiB, true, false))));
}

TEST_F(NvmlTest, SlicesStandInForTheirCard) {
  describe("card 40G slices=\ncard 40G slices=20G,5G\ncard 8G name=A");
  const pid_t pid = hold("--card 1.1 alloc 1G");
  const Nvml nvml;
  const auto slice = FieldsAre(StartsWith("MIG-"), _, 1, true, Optional(8.6));
  ASSERT_THAT(nvml.devices(), ElementsAre(slice, slice, card("A", 2)));
  EXPECT_EQ(nvml.read(0).free, 20_GiB);
  EXPECT_THAT(nvml.read(1), reads(false, 5_GiB, 4_GiB, std::nullopt,
                                  Optional(ElementsAre(computes(pid, 1_GiB)))));
  EXPECT_THAT(nvml.notes(), ElementsAre("GPU 0: in MIG mode, with no slice that can be used",
                                        "GPU 1 (MIG): the driver does not report utilisation"));
}

TEST_F(NvmlTest, IntegratedCardHasTheMachinesMemory) {
  describe("card 1M shared-memory");
  const Nvml nvml;
  const GpuReading reading = nvml.read(0);
  EXPECT_THAT(reading.free, Optional(AllOf(Gt(16_MiB), Lt(reading.total))));
  EXPECT_THAT(nvml.notes(), ElementsAre("GPU 0: memory is shared with the rest of the machine"));
}

TEST_F(NvmlTest, DriverThatDoesNotStartSaysWhy) {
  for (const auto& [code, reason] : {std::pair{"9", "not loaded"},
                                     {"18", "differ in version"},
                                     {"999", "error 999: Fake Error"}}) {
    describe(std::string("card 8G\ninit-error ") + code);
    const Nvml nvml;
    EXPECT_FALSE(nvml.works());
    EXPECT_THAT(nvml.problem(), HasSubstr(reason));
    EXPECT_THAT(nvml.devices(), IsEmpty());
  }
}

TEST(NvmlDeathTest, ToolkitsStubIsNotStarted) {
  if (os::exists("/usr/lib/wsl/lib/libnvidia-ml.so.1"))
    GTEST_SKIP() << "WSL's driver would be used";
  const std::string stubs = FAKE_GPU_FOLDER "/stubs";
  os::make_folders(stubs);
  std::filesystem::copy_file(FAKE_GPU_FOLDER "/libnvidia-ml.so.1", stubs + "/libnvidia-ml.so.1",
                             std::filesystem::copy_options::overwrite_existing);

  // This style starts the program anew, and only then is LD_LIBRARY_PATH read.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const std::string before = os::variable("LD_LIBRARY_PATH").value_or("");
  ::setenv("LD_LIBRARY_PATH", (before.empty() ? stubs : stubs + ":" + before).c_str(), 1);
  EXPECT_EXIT(std::_Exit(!os::write_all(2, Nvml().problem())), testing::ExitedWithCode(0),
              "toolkit's stub");
  ::setenv("LD_LIBRARY_PATH", before.c_str(), 1);
}

}  // namespace
}  // namespace muster

// What the end-to-end tests rely on when they let gpu_task play a CUDA program.

#include <gmock/gmock.h>

#include "fake_driver.h"
#include "os/events.h"
#include "probe/gpu/nvml.h"

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Optional;

using GpuTask = FakeDriverTest;

TEST_F(GpuTask, OfManyThatRaceOnlyThoseThatFitGetMemory) {
  describe("card 11G reserve=1G");
  std::vector<pid_t> pids(12);
  for (pid_t& pid : pids) pid = start("alloc 3G wait-for " + path("go"));
  const auto have_all_tried = [&] {
    const std::string events = os::read_file(path("events")).value_or("");
    const auto is_try = [](std::string_view word) { return word == "alloc" || word == "oom"; };
    return std::ranges::count_if(split(events, '\t'), is_try) == std::ssize(pids);
  };
  const Instant limit = os::now() + std::chrono::minutes(1);
  while (!have_all_tried() && os::now() < limit) std::this_thread::yield();
  os::write_file(path("go"), "");

  int successes = 0;
  for (const pid_t pid : pids) successes += exit_code(pid) == 0 ? 1 : 0;
  EXPECT_EQ(successes, 3);
  EXPECT_THAT(os::read_file(path("stderr")),
              Optional(HasSubstr("CUDA out of memory. Tried to allocate 3072.00 MiB.")));
}

TEST_F(GpuTask, NumbersCardsAsCudaDoes) {
  describe("card 32G refused\ncard 8G bus=2\ncard 16G bus=3");
  const Nvml nvml;
  ::setenv("CUDA_VISIBLE_DEVICES", "0,7,1", 1);
  hold("alloc 1G");
  ::setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
  hold("alloc 2G");
  EXPECT_EQ(nvml.read(0).free, 6_GiB);
  EXPECT_EQ(nvml.read(1).free, 15_GiB);

  ::setenv("CUDA_VISIBLE_DEVICES", nvml.devices().at(1).uuid.substr(0, 12).c_str(), 1);
  hold("alloc 4G");
  EXPECT_EQ(nvml.read(1).free, 11_GiB);
  ::setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_EQ(exit_code(start("alloc 1M")), 1);
}

TEST_F(GpuTask, WorkTakesLongerOnASaturatedCard) {
  describe("card 8G");
  hold("load 100");
  hold("load 100");
  EXPECT_EQ(Nvml().read(0).utilisation, 100);
  const Instant before = os::now();
  EXPECT_EQ(exit_code(start("load 100 work 0.1")), 0);
  EXPECT_GE(to_seconds(os::now() - before), 0.3);
}

}  // namespace
}  // namespace muster

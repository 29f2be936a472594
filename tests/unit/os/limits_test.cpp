#include "os/limits.h"

#include <filesystem>

#include <gtest/gtest.h>

#include "os/file.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::os {
namespace {

// A folder that holds the files which the kernel would show.
class Cgroups : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, std::string_view text) const {
    make_folders(parent_of(root_ + path));
    write_file(root_ + path, text);
  }
  void mount_version_2(std::string_view own_cgroup) const {
    write("/proc/self/cgroup", std::string("0::").append(own_cgroup) + "\n");
    write("/proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  }
  Limits limits() const { return cgroup_limits(root_); }
  int64_t kills() const { return out_of_memory_kills(root_); }

 private:
  std::string root_ = testing::TempDir() + "cgroups-" + std::to_string(random_number());
};

TEST_F(Cgroups, TheTightestAncestorCountsInVersion2) {
  mount_version_2("/job/step");
  write("/sys/fs/cgroup/job/cpu.max", "350000 100000\n");
  write("/sys/fs/cgroup/job/memory.max", "8589934592\n");
  write("/sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  write("/sys/fs/cgroup/job/step/memory.max", "4294967296\n");
  EXPECT_EQ(limits().cpus, 3);
  EXPECT_EQ(limits().memory, 4_GiB);
}

TEST_F(Cgroups, ProcessesUnderOneLimitAreToldFromThoseUnderAnother) {
  write("/sys/fs/cgroup/a/memory.max", "4294967296\n");
  write("/sys/fs/cgroup/a/x/memory.max", "max\n");
  write("/sys/fs/cgroup/b/memory.max", "4294967296\n");
  const auto cgroup_of = [&](std::string_view path) {
    mount_version_2(path);
    return limits().cgroup;
  };
  EXPECT_EQ(cgroup_of("/a/x"), cgroup_of("/a"));
  EXPECT_NE(cgroup_of("/a"), cgroup_of("/b"));
  EXPECT_EQ(cgroup_of("/"), 0U);
}

TEST_F(Cgroups, AFractionOfACpuStillRunsOneTask) {
  mount_version_2("/");
  write("/sys/fs/cgroup/cpu.max", "50000 100000\n");
  write("/sys/fs/cgroup/memory.max", "max\n");
  EXPECT_EQ(limits().cpus, 1);
  EXPECT_EQ(limits().memory, std::nullopt);
}

TEST_F(Cgroups, AContainerSeesItsOwnGroupAtTheMountPointInVersion1) {
  write("/proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n3:cpuset:/\n0::/\n");
  write("/proc/self/mountinfo",
        "40 30 0:31 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "41 30 0:32 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  write("/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n");
  EXPECT_EQ(limits().cpus, 4);
  EXPECT_EQ(limits().memory, 2_GiB);
}

TEST_F(Cgroups, OnlyKillsInTheProcessSOwnGroupCountInVersion2) {
  mount_version_2("/jobs/7");
  EXPECT_EQ(kills(), 0);
  write("/sys/fs/cgroup/jobs/memory.events", "oom 9\noom_kill 9\n");
  write("/sys/fs/cgroup/jobs/7/memory.events", "max 5\noom 3\noom_kill 2\noom_group_kill 0\n");
  EXPECT_EQ(kills(), 2);
}

TEST_F(Cgroups, KillsAreCountedInVersion1) {
  write("/proc/self/cgroup", "5:memory:/job_7\n0::/\n");
  write("/proc/self/mountinfo",
        "41 30 0:32 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  write("/sys/fs/cgroup/memory/job_7/memory.oom_control",
        "oom_kill_disable 0\nunder_oom 0\noom_kill 4\n");
  EXPECT_EQ(kills(), 4);
}

TEST_F(Cgroups, Version1HasItsOwnWordsForNoLimit) {
  write("/proc/self/cgroup", "5:memory:/\n4:cpu:/\n");
  write("/proc/self/mountinfo",
        "40 30 0:31 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n"
        "41 30 0:32 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(limits().cpus, std::nullopt);
  EXPECT_EQ(limits().memory, std::nullopt);
}

}  // namespace
}  // namespace muster::os

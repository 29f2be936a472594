#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/process.h"
#include "scratch_folder.h"

namespace muster {

// A test on the imaginary machine of tests/tools/fake_gpu.
class FakeDriverTest : public testing::Test {
 protected:
  void SetUp() override {
    ::setenv("FAKE_GPUS", folder_.path().c_str(), 1);
    ::unsetenv("CUDA_VISIBLE_DEVICES");
    ::unsetenv("CUDA_DEVICE_ORDER");
    // Once it is loaded, a search by its bare name finds it ahead of any real driver.
    ASSERT_NE(::dlopen(FAKE_GPU_FOLDER "/libnvidia-ml.so.1", RTLD_NOW), nullptr) << ::dlerror();
  }

  void TearDown() override {
    while (!running_.empty()) kill(running_.back());
  }

  std::string path(const std::string& name) const { return folder_.path() + "/" + name; }
  void describe(const std::string& machine) { os::replace_file(path("machine"), machine); }

  // Starts a gpu_task, whose standard error goes to path("stderr").
  pid_t start(const std::string& arguments) {
    const os::Fd log = os::open_file(path("stderr"), O_WRONLY | O_CREAT | O_APPEND);
    os::Spawn task{.program = FAKE_GPU_FOLDER "/gpu_task", .descriptors = {-1, -1, log.get()}};
    const std::string command = "gpu_task " + arguments;
    for (const std::string_view word : split(command, ' ')) task.argv.emplace_back(word);
    const pid_t pid = os::spawn(task);
    if (pid < 0) os::throw_errno("start", task.program);
    return running_.emplace_back(pid);
  }

  // Returns once the task has taken its steps. It then holds what it has until it is killed.
  pid_t hold(const std::string& arguments) {
    const std::string ready = path("ready");
    const pid_t pid = start(arguments + " touch " + ready + " sleep 120");
    while (!os::exists(ready)) {
      if (::waitpid(pid, nullptr, WNOHANG) == pid) {
        std::erase(running_, pid);
        throw std::runtime_error(os::read_file(path("stderr")).value_or("gpu_task has ended"));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    os::remove_file(ready);
    return pid;
  }

  int exit_code(pid_t pid) {
    int status = 0;
    ::waitpid(pid, &status, 0);
    std::erase(running_, pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void kill(pid_t pid) {
    ::kill(pid, SIGKILL);
    exit_code(pid);
  }

 private:
  ScratchFolder folder_;
  std::vector<pid_t> running_;
};

}  // namespace muster

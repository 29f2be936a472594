#include "os/overlay.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "os/file.h"
#include "os/process.h"

namespace muster::os {
namespace {

bool write_setting(const char* path, std::string_view text) {
  const Fd file(::open(path, O_WRONLY | O_CLOEXEC));
  return file && write_all(file.get(), text);
}

}  // namespace

Overlay::Overlay()
    : user_map_(fmt::format("{0} {0} 1", ::geteuid())),
      group_map_(fmt::format("{0} {0} 1", ::getegid())) {}

void Overlay::add(std::string content, std::string path) {
  files_.emplace_back(std::move(content), std::move(path));
}

bool Overlay::works() const {
  const pid_t pid = spawn({.program = "/bin/sh",
                           .argv = {"sh", "-c", ":"},
                           .descriptors = {-1, -1, -1},
                           .overlay = this});
  int status = 0;
  return pid > 0 && ::waitpid(pid, &status, 0) == pid && status == 0;
}

bool Overlay::enter() const {
  const bool has_namespace = ::geteuid() == 0
                                 ? ::unshare(CLONE_NEWNS) == 0
                                 : ::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                                       write_setting("/proc/self/setgroups", "deny") &&
                                       write_setting("/proc/self/uid_map", user_map_) &&
                                       write_setting("/proc/self/gid_map", group_map_);
  // The machine's later mounts, such as an automounter's, still come in. Ours do not go out.
  return has_namespace && ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 &&
         std::ranges::all_of(files_, [](const auto& file) {
           return ::mount(file.first.c_str(), file.second.c_str(), nullptr, MS_BIND, nullptr) == 0;
         });
}

}  // namespace muster::os

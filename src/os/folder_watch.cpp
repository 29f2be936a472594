#include "os/folder_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

namespace muster::os {
namespace {

constexpr uint32_t kFinishedFiles = IN_CLOSE_WRITE | IN_MOVED_TO;

FolderWatch::Event::Kind kind_of(uint32_t mask) {
  using enum FolderWatch::Event::Kind;
  if ((mask & IN_Q_OVERFLOW) != 0) return kEventsLost;
  if ((mask & IN_IGNORED) != 0) return kWatchEnded;
  if ((mask & IN_CLOSE_WRITE) != 0) return kClosed;
  if ((mask & IN_CREATE) != 0) return kCreated;
  return (mask & IN_MOVED_TO) != 0 ? kMovedIn : kWritten;
}

}  // namespace

FolderWatch::FolderWatch(const std::string& folder) : FolderWatch() {
  if (fd_ && ::inotify_add_watch(fd(), folder.c_str(), kFinishedFiles) < 0) fd_ = Fd();
}

FolderWatch::FolderWatch() : fd_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {}

int FolderWatch::add(const std::string& folder) {
  return ::inotify_add_watch(fd(), folder.c_str(), kFinishedFiles | IN_CREATE);
}

int FolderWatch::add_for_each_write(const std::string& folder) {
  return ::inotify_add_watch(fd(), folder.c_str(),
                             kFinishedFiles | IN_CREATE | IN_MODIFY | IN_ONLYDIR);
}

void FolderWatch::remove(int handle) { ::inotify_rm_watch(fd(), handle); }

bool FolderWatch::add_for_any_change(const std::string& folder) {
  constexpr uint32_t kChanges = IN_MODIFY | IN_MOVE | IN_CREATE | IN_DELETE | IN_MOVE_SELF;
  return ::inotify_add_watch(fd(), folder.c_str(), kChanges) >= 0;
}

bool FolderWatch::drain() {
  std::array<char, 4096> buffer{};
  bool has_read = false;
  while (::read(fd(), buffer.data(), buffer.size()) > 0) has_read = true;
  return has_read;
}

std::vector<FolderWatch::Event> FolderWatch::take_events() {
  constexpr int kMostReads = 64;
  std::vector<Event> events;
  std::array<char, 4096> buffer;  // NOLINT(*-member-init): read() fills it.
  ssize_t size = 0;
  for (int reads = 0; reads < kMostReads && (size = ::read(fd(), buffer.data(), buffer.size())) > 0;
       ++reads) {
    for (const char* at = buffer.data(); at < buffer.data() + size;) {
      inotify_event event{};
      std::memcpy(&event, at, sizeof(event));
      events.push_back({kind_of(event.mask), event.wd, event.len > 0 ? at + sizeof(event) : "",
                        (event.mask & IN_ISDIR) != 0});
      at += sizeof(event) + event.len;
    }
  }
  return events;
}

}  // namespace muster::os

#include "store/lease.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/events.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/process.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kHeartbeat = 5s;
constexpr Duration kExpiry = 90s;

std::string path_of(const std::string& folder, int64_t number) {
  return fmt::format("{}/{}", folder, number);
}

int64_t newest_lease(const std::string& folder) {
  int64_t highest = 0;
  for (const std::string& name : os::list_whole_folder(folder)) {
    highest = std::max(highest, parse_integer(name).value_or(0));
  }
  return highest;
}

Timestamp modified_at(const os::Fd& file) {
  return file_time(os::status_of(file.get()).value_or(os::FileStatus()).modified_ns);
}

std::optional<Holder> live_holder(const std::string& path, Timestamp now) {
  // Opening a file makes NFS ask the server for its times.
  const os::Fd file = os::try_open(path, O_RDONLY);
  const Holder holder = Holder::decode(file ? os::read_at(file.get(), 0, 4096) : "");
  if (holder.process.pid == 0) return std::nullopt;

  const os::Host& here = os::Host::here();
  const bool has_restarted = here.is_later_boot_of(holder.host);
  const bool lives = holder.host.shares_pids_with(here)
                         ? os::is_alive(holder.process)
                         : !has_restarted && now - modified_at(file) < kExpiry;
  return lives ? std::optional(holder) : std::nullopt;
}

}  // namespace

std::unique_ptr<Lease> Lease::take(const std::string& folder, const Holder& taker) {
  os::make_folders(folder);
  const std::string draft = fmt::format("{}/draft-{:x}", folder, os::random_number());
  os::write_file(draft, taker.encode());
  // Hosts' clocks differ, so the age of a lease is measured on the file server's.
  const Timestamp now = modified_at(os::open_file(draft, O_RDONLY));

  const int64_t last = newest_lease(folder);
  const bool is_free = !live_holder(path_of(folder, last), now);
  const std::string next = path_of(folder, last + 1);
  bool is_ours = is_free && ::link(draft.c_str(), next.c_str()) == 0;
  if (is_free && !is_ours && errno != EEXIST) {
    // This file system has no hard links, so for a moment the lease is empty.
    const os::Fd file = os::try_open(next, O_WRONLY | O_CREAT | O_EXCL);
    if (!file && errno != EEXIST) os::throw_errno("create", next);
    is_ours = file && os::write_all(file.get(), taker.encode());
  }
  os::remove_file(draft);
  if (!is_ours || newest_lease(folder) != last + 1) return nullptr;
  os::remove_file(path_of(folder, last));
  return std::make_unique<Lease>(folder, last + 1);
}

std::optional<Holder> Lease::holder(const std::string& folder) {
  return live_holder(path_of(folder, newest_lease(folder)), os::wall_clock());
}

Lease::Lease(std::string folder, int64_t number)
    : folder_(std::move(folder)), number_(number), confirmed_(os::wall_clock()) {
  heartbeat_ = os::start_thread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!released_.wait_for(lock, stop, kHeartbeat, [&] { return stop.stop_requested(); })) {
      ::utimensat(AT_FDCWD, path_of(folder_, number_).c_str(), nullptr, 0);
    }
  });
}

Lease::~Lease() {
  // The file is emptied, not removed, so that its number is never used again.
  os::try_open(path_of(folder_, number_), O_WRONLY | O_TRUNC);
}

bool Lease::is_held() const {
  // The wall clock, unlike the steady one, goes on while the machine sleeps.
  const Timestamp now = os::wall_clock();
  if (now - confirmed_.load() < 1s) return true;
  if (newest_lease(folder_) != number_) return false;
  confirmed_ = now;
  return true;
}

}  // namespace muster

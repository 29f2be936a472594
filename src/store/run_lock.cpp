#include "store/run_lock.h"

#include <fcntl.h>

#include <thread>

#include <fmt/core.h>

#include "base/errors.h"
#include "os/events.h"
#include "os/filesystem.h"
#include "os/path.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// A runner that has just been killed takes a moment to let go.
constexpr Duration kPatience = 500ms;

std::optional<Holder> local_holder(const RunFolder& folder) {
  const os::Fd file = os::try_open(folder.lock(), O_RDONLY);
  if (!file || os::is_locked(file.get()) != true) return std::nullopt;
  return Holder::decode(os::read_at(file.get(), 0, 4096));
}

}  // namespace

std::optional<RunLock> RunLock::try_take(const RunFolder& folder, const std::string& inbox) {
  if (holder(folder)) return std::nullopt;
  folder.refuse_links();
  RunLock lock;
  lock.folder_ = os::parent_of(folder.lock());
  lock.pin_ = os::open_file(lock.folder_, O_RDONLY | O_DIRECTORY);
  lock.inode_ = os::inode_of(lock.pin_.get());
  if (!os::is_on_network(folder.path())) {
    lock.file_ = os::open_file(folder.lock(), O_RDWR | O_CREAT);
    const auto locked = os::try_lock(lock.file_.get());
    if (locked == false) return std::nullopt;
    if (locked == true) {
      os::write_all(lock.file_.get(), Holder::this_process(inbox).encode());
      return lock;
    }
  }
  lock.lease_ = Lease::take(folder.leases(), Holder::this_process(inbox));
  if (!lock.lease_) return std::nullopt;
  return lock;
}

RunLock RunLock::take(const RunFolder& folder, const std::string& inbox) {
  for (const Instant limit = os::now() + kPatience; os::now() < limit;) {
    if (auto lock = try_take(folder, inbox)) return std::move(*lock);
    std::this_thread::sleep_for(10ms);
  }
  throw RunInUse(fmt::format("the run in {} is in use by {}", folder.shown(),
                             holder(folder).value_or(Holder()).describe()),
                 "'muster status' shows its progress, 'muster cancel' ends it, and --new starts "
                 "a separate run");
}

std::optional<Holder> RunLock::holder(const RunFolder& folder) {
  if (auto holder = local_holder(folder)) return holder;
  return Lease::holder(folder.leases());
}

void RunLock::confirm() const {
  if (os::inode_of(folder_) != inode_) {
    throw FatalError(
        fmt::format("the run in {} has been moved or replaced, so nothing more is started",
                    os::short_path(os::parent_of(folder_))),
        "'muster run' resumes it where it is now");
  }
  confirm_lease();
}

void RunLock::confirm_lease() const {
  if (lease_ && !lease_->is_held()) {
    throw FatalError("another runner has taken this run over, since this one was silent too long",
                     "nothing is lost; 'muster status' says who has it now");
  }
}

}  // namespace muster

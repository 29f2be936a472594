#include "places/cluster/cluster_link.h"

#include <fcntl.h>

#include <thread>

#include "os/filesystem.h"

namespace muster {
namespace {

os::Fd open_lock(const std::string& run_dir) {
  return os::try_open(jobs_folder(run_dir) + "/lock", O_RDWR | O_CREAT);
}

bool is_taken(const os::Fd& lock) { return lock && os::try_lock(lock.get()) == false; }

}  // namespace

bool is_being_submitted_to(const std::string& run_dir) { return is_taken(open_lock(run_dir)); }

os::Fd await_submitters(const std::string& run_dir, const std::stop_token& stop) {
  os::Fd lock = open_lock(run_dir);
  while (is_taken(lock) && !stop.stop_requested())
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  return lock;
}

}  // namespace muster

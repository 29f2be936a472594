#include "fuzz/confinement.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <string_view>

#include "fuzz/harness.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/process.h"

namespace muster::fuzz {
namespace {

const std::string* allowed_folder = nullptr;

// The folder has no symbolic links, so only ".." leads out of it.
bool is_allowed(std::string_view path) {
  if (allowed_folder == nullptr ||
      (os::path_inside(path, *allowed_folder) && path.find("/..") == std::string_view::npos)) {
    return true;
  }
  errno = EACCES;
  return false;
}

// A build in which the calls go by other names, such as open64(), must stop before any input.
bool is_in_force() {
  return os::spawn({.program = "/bin/true", .argv = {"true"}}) < 0 && errno == EACCES &&
         !os::try_open("/dev/null", O_RDONLY) && os::list_folder("/").empty();
}

}  // namespace

Confinement::Confinement(const std::string& folder) {
  allowed_folder = &folder;
  static const bool works = is_in_force();
  require(works, "the target is confined");
}

Confinement::~Confinement() { allowed_folder = nullptr; }

// NOLINTBEGIN: the linker chooses these names.
extern "C" {

int __real_open(const char* path, int flags, ...);
DIR* __real_opendir(const char* path);
int __real_mkdir(const char* path, mode_t mode);

pid_t __wrap_vfork() {
  errno = EACCES;
  return -1;
}

int __wrap_open(const char* path, int flags, ...) {
  return is_allowed(path) ? __real_open(path, flags, 0600) : -1;
}

DIR* __wrap_opendir(const char* path) { return is_allowed(path) ? __real_opendir(path) : nullptr; }

int __wrap_mkdir(const char* path, mode_t mode) {
  return is_allowed(path) ? __real_mkdir(path, mode) : -1;
}
}
// NOLINTEND

}  // namespace muster::fuzz

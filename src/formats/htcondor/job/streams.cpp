#include "formats/htcondor/job/streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "formats/htcondor/job/hold.h"
#include "os/path.h"

namespace muster::htcondor {
namespace {

constexpr size_t kChunk = 1 << 20;

bool is_same_file(int a, int b) {
  struct stat first {};
  struct stat second {};
  return ::fstat(a, &first) == 0 && ::fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace

Streams::Streams(const JobOrder& order, const std::string& task_folder)
    : are_merged_(!order.error.empty() &&
                  os::normal_path(order.error) == os::normal_path(order.output)) {
  if (!order.input.empty() && !(input_ = os::try_open(order.input, O_RDONLY))) {
    throw Hold(Hold::Code::kCannotOpenInput,
               fmt::format("cannot read '{}': {}", order.input, std::strerror(errno)), errno);
  }
  add_copy(task_folder + "/stdout.log", order.output);
  // What was not merged as it was written follows the output.
  add_copy(task_folder + "/stderr.log", order.error);
}

void Streams::add_copy(const std::string& log, const std::string& path) {
  if (path.empty()) return;
  try {
    os::make_folders(os::parent_of(path));
    Copy copy{path, os::open_file(log, O_RDONLY),
              os::open_file(path, O_WRONLY | O_CREAT | O_APPEND)};
    // Copying a log onto itself, as `output = /dev/stdout` would, is skipped.
    if (is_same_file(copy.to.get(), STDOUT_FILENO) || is_same_file(copy.to.get(), STDERR_FILENO))
      return;
    if (::ftruncate(copy.to.get(), 0) != 0 && errno != EINVAL) os::throw_errno("empty", path);
    copies_.push_back(std::move(copy));
  } catch (const Error& error) {
    throw Hold(Hold::Code::kCannotOpenOutput, error.what(), errno);
  }
}

std::vector<int> Streams::descriptors() {
  if (input_) ::lseek(input_.get(), 0, SEEK_SET);
  if (are_merged_ && !merged_) merged_ = os::Fd(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  return {input_.get(), STDOUT_FILENO, are_merged_ ? merged_.get() : STDERR_FILENO};
}

void Streams::catch_up() {
  for (Copy& copy : copies_) {
    const int64_t size = os::size_of(copy.from.get());
    while (copy.offset < size && copy.error == 0) {
      const std::string chunk =
          os::read_at(copy.from.get(), copy.offset, std::min<int64_t>(size - copy.offset, kChunk));
      if (chunk.empty()) break;
      copy.offset += std::ssize(chunk);
      if (!os::write_all(copy.to.get(), chunk)) copy.error = errno;
    }
  }
}

void Streams::finish() {
  catch_up();
  for (const Copy& copy : copies_) {
    if (copy.error == 0) continue;
    throw Hold(Hold::Code::kOutputTransfer,
               fmt::format("cannot write '{}': {}", copy.path, std::strerror(copy.error)),
               copy.error);
  }
}

}  // namespace muster::htcondor

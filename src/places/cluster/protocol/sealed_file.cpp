#include "places/cluster/protocol/sealed_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "text/records.h"

namespace muster {

void append_sealed(const std::string& path, std::string_view lines, bool syncs) {
  // Opened each time: closing is what shows a write to other hosts, and to a watch on the folder.
  const os::Fd file = os::open_file(path, O_WRONLY | O_APPEND);
  if (!os::write_all(file.get(), std::string("\n").append(lines)) ||
      (syncs && ::fdatasync(file.get()) != 0))
    os::throw_errno("write", path);
}

bool read_sealed(const std::string& path, int64_t& offset, std::string_view new_writer,
                 const std::function<void(const FieldReader&)>& visit) {
  const os::Fd file = os::try_open(path, O_RDONLY);
  if (!file && errno != ENOENT && errno != ESTALE) os::throw_errno("read", path);
  if (!file) return false;
  const int64_t size = os::size_of(file.get());
  const std::string bytes = size > offset ? os::read_at(file.get(), offset, size - offset) : "";

  std::string_view text = bytes;
  for (std::string_view rest = text; const auto whole = take_whole_line(rest); text = rest) {
    if (whole->find('\0') != kNowhere && text.find(fmt::format("\n{} ", new_writer)) == kNowhere)
      break;
    if (const auto line = take_sealed_line(text)) visit(FieldReader(*line));
  }
  offset += std::ssize(bytes) - std::ssize(text);
  return true;
}

}  // namespace muster

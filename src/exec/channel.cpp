#include "exec/channel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace muster {

void Channel::flush() {
  for (std::string_view rest = unsent_; is_open() && !rest.empty();) {
    const ssize_t sent = ::send(fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    if (sent > 0) rest.remove_prefix(sent);
  }
  unsent_.clear();
}

bool Channel::receive() {
  static std::array<char, 65536> buffer;
  const ssize_t count = ::recv(fd(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) {
    received_.append(buffer.data(), count);
  } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
    socket_ = os::Fd();
  }
  return count > 0;
}

std::optional<std::string> Channel::take_line() {
  const size_t end = received_.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

}  // namespace muster

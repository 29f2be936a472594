#include "worker/supervisor/channel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "text/records.h"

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
  std::string_view rest = received_;
  std::optional<std::string> line(take_whole_line(rest));
  received_.erase(0, received_.size() - rest.size());
  return line;
}

}  // namespace muster

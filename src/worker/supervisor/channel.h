// Lines of text between a runner and one of its supervisors.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/file.h"

namespace muster {

class Channel {
 public:
  Channel() = default;
  explicit Channel(os::Fd socket) : socket_(std::move(socket)) {}

  // False once the other side is known to be gone. What it sent before can still be taken.
  bool is_open() const { return static_cast<bool>(socket_); }
  int fd() const { return socket_.get(); }

  // Lines are posted and then flushed, so that the other side is woken once for all of them. If
  // that side is gone, receive() closes the channel.
  void post(std::string_view line) { unsent_.append(line) += '\n'; }
  void flush();

  // Reads some of what has arrived, without waiting. False if there was nothing.
  bool receive();
  std::optional<std::string> take_line();

 private:
  os::Fd socket_;
  std::string unsent_;
  std::string received_;
};

}  // namespace muster

#include "os/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "os/process.h"

namespace muster::os {

bool is_terminal(int fd) { return ::isatty(fd) != 0 && variable("TERM") != "dumb"; }

bool is_in_foreground(int fd) {
  const pid_t group = ::tcgetpgrp(fd);
  return group <= 0 || group == ::getpgrp();
}

bool wants_colour(int fd) { return is_terminal(fd) && variable("NO_COLOR").value_or("").empty(); }

TerminalSize terminal_size(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) return {};
  return {.columns = size.ws_col, .rows = size.ws_row};
}

}  // namespace muster::os

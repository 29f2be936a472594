#pragma once

#include <cstddef>

namespace muster::os {

struct TerminalSize {
  size_t columns = 80;
  size_t rows = 24;
};

// Whether `fd` is a terminal that can move its cursor.
bool is_terminal(int fd);
bool is_in_foreground(int fd);  // Not after `&` or `bg`.
bool wants_colour(int fd);      // Honours NO_COLOR.
TerminalSize terminal_size(int fd);

}  // namespace muster::os

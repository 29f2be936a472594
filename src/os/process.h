// Starting processes, and this process's surroundings.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace muster::os {

std::optional<std::string> variable(const char* name);
std::string search_path();  // $PATH, or the system's default.
std::string user_name();
uint64_t random_number();

// This process's environment as "NAME=value".
std::vector<std::string> environment();

class Overlay;

struct Spawn {
  std::string program;  // A path.
  std::vector<std::string> argv;
  const char* const* environment = nullptr;  // Null for this process's environment.
  // These become the child's descriptors 0, 1, 2 and so on; -1 stands for /dev/null. A descriptor
  // must not be smaller than its place in the list.
  std::vector<int> descriptors;
  bool own_session = false;  // Otherwise the child gets only a process group of its own.
  const Overlay* overlay = nullptr;
};

// The child starts with every signal unblocked and at its default. Gives -1 and sets errno.
pid_t spawn(const Spawn& what);
// Promises that no signal's handler changes while `holds`, which makes spawn() faster.
void promise_fixed_handlers(bool holds);

// Lets this process open as many files as it may. Children of spawn() keep the earlier limit, since
// programs that use select() break above it.
void raise_file_limit();

// Opens /dev/null as any of descriptors 0 to 2 that is closed, so that no file takes its place.
void ensure_standard_descriptors();
void close_descriptors_from(int first);

}  // namespace muster::os

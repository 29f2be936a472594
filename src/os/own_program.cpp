#include "os/own_program.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"

namespace muster::os {
namespace {

constexpr const char* kExecutable = "/proc/self/exe";

// Whether the program asks for a loader, and the kernel has not given it one.
bool runs_under_loader() {
  const auto asks_for_loader = [](dl_phdr_info* program, size_t, void*) {
    const std::span headers(program->dlpi_phdr, program->dlpi_phnum);
    return std::ranges::count(headers, PT_INTERP, &ElfW(Phdr)::p_type) > 0 ? 1 : -1;
  };
  return ::getauxval(AT_BASE) == 0 && ::dl_iterate_phdr(asks_for_loader, nullptr) == 1;
}

}  // namespace

OwnProgram::OwnProgram() {
  if (!runs_under_loader()) return;
  const std::string line = read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> words = split(line, '\0');
  loader_.emplace_back(words.at(0));
  size_t at = 1;
  // Of the loader's options that go on to run a program, all but one take a value.
  for (; words.at(at).starts_with("--"); ++at) {
    if (words[at] == "--argv0") {
      ++at;
      continue;
    }
    loader_.emplace_back(words[at]);
    if (words[at] != "--inhibit-cache") loader_.emplace_back(words.at(++at));
  }
  file_ = open_file(std::string(words[at]), O_RDONLY);
}

std::string OwnProgram::path() const {
  return file_ ? fmt::format("{}/fd/{}", real_path("/proc/self"), file_.get()) : kExecutable;
}

Spawn OwnProgram::again(const std::vector<std::string>& arguments) const {
  Spawn what{.program = kExecutable, .argv = loader_};
  // Use the program's own path while it has one, since libraries may be looked for beside it.
  const std::string name = file_ ? real_path(path()) : "muster";
  what.argv.push_back(!file_ || exists(name) ? name : path());
  what.argv.insert(what.argv.end(), arguments.begin(), arguments.end());
  return what;
}

}  // namespace muster::os

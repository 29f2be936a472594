#include "os/own_program.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"

namespace muster::os {
namespace {

constexpr const char* kExecutable = "/proc/self/exe";

bool runs_under_loader() {
  return ::getauxval(AT_BASE) == 0 && name_of(real_path(kExecutable)).starts_with("ld");
}

}  // namespace

OwnProgram::OwnProgram() {
  if (!runs_under_loader()) return;
  const std::string line = read_file("/proc/self/cmdline").value_or("");
  const std::vector<std::string_view> words = split(line, '\0');
  loader_.emplace_back(words.at(0));
  size_t at = 1;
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
  return file_ ? fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get()) : kExecutable;
}

Spawn OwnProgram::again(const std::vector<std::string>& arguments) const {
  Spawn what{.program = kExecutable, .argv = loader_};
  what.argv.push_back(file_ ? path() : "muster");
  what.argv.insert(what.argv.end(), arguments.begin(), arguments.end());
  return what;
}

}  // namespace muster::os

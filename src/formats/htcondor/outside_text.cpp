#include "formats/htcondor/outside_text.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/strings.h"
#include "formats/htcondor/mistake.h"
#include "formats/htcondor/quoting.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process.h"
#include "text/encoding.h"

namespace muster::htcondor {
namespace {

constexpr size_t kLargestText = 256 << 20;

// Stops a little past the limit.
std::string read_to_end(int fd) {
  std::string bytes;
  std::array<char, 65536> buffer{};
  for (ssize_t count = 0;
       bytes.size() <= kLargestText && (count = ::read(fd, buffer.data(), buffer.size())) > 0;) {
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

std::shared_ptr<const SourceFile> decode(std::string name, std::string_view bytes,
                                         const SourceSpan& span) {
  if (bytes.size() > kLargestText)
    throw Mistake(span, fmt::format("'{}' gives over 256 MiB", name));
  return decode_source(std::move(name), bytes);
}

}  // namespace

std::shared_ptr<const SourceFile> read_text(std::string_view path, const std::string& folder,
                                            const SourceSpan& span) {
  const std::string full = os::join_path(folder, path);
  if (os::is_folder(full)) throw Mistake(span, fmt::format("'{}' is a folder, not a file", path));
  const os::Fd file = os::try_open(full, O_RDONLY);
  if (!file) {
    throw Mistake(span, fmt::format("cannot read '{}': {}", path, std::strerror(errno)),
                  fmt::format("relative paths start from {}", folder));
  }
  return decode(os::short_path(full), read_to_end(file.get()), span);
}

std::shared_ptr<const SourceFile> output_of(std::string_view command, const std::string& folder,
                                            const SourceSpan& span) {
  // The shell only changes the folder. It never reads the command as shell text.
  std::vector<std::string> argv = {"sh", "-c", R"(cd "$0" && exec "$@")", folder};
  const std::vector<std::string> words =
      command.starts_with('"') ? split_arguments(command) : split_at_any(command, " \t");
  if (words.empty()) throw Mistake(span, "there is no command before the '|'");
  argv.insert(argv.end(), words.begin(), words.end());

  const Duration limit = os::call_limit(os::kScriptLimit);
  auto [status, bytes] =
      os::call({.program = "/bin/sh", .argv = argv, .descriptors = {-1, -1, STDERR_FILENO}}, limit,
               kLargestText);
  if (!status) {
    throw Mistake(
        span,
        fmt::format("the command '{}' did not end within {}", command, format_duration(limit)),
        "MUSTER_CALL_LIMIT gives it more seconds");
  }
  if (status != 0 && bytes.size() <= kLargestText) {
    throw Mistake(span, fmt::format("the command '{}' failed", command),
                  "no shell reads it; for pipes, quotes or variables, put it in a script");
  }
  return decode(fmt::format("{} |", command), bytes, span);
}

}  // namespace muster::htcondor

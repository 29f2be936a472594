#include "formats/htcondor/outside_text.h"

#include <cerrno>
#include <cstring>

#include "base/mistake.h"
#include "formats/htcondor/quoting.h"
#include "os/call.h"
#include "os/file.h"
#include "os/path.h"
#include "text/encoding.h"

namespace muster::htcondor {
namespace {

constexpr size_t kLargestText = 256 << 20;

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
  const auto bytes = os::read_file(full, kLargestText + 1);
  if (!bytes) {
    throw Mistake(span, fmt::format("cannot read '{}': {}", path, std::strerror(errno)),
                  fmt::format("relative paths start from {}", folder));
  }
  return decode(os::short_path(full), *bytes, span);
}

std::shared_ptr<const SourceFile> output_of(std::string_view command, const std::string& folder,
                                            const SourceSpan& span) {
  // The shell only changes the folder. It never reads the command as shell text.
  std::vector<std::string> argv = {"/bin/sh", "-c", R"(cd "$0" && exec "$@")", folder};
  const std::vector<std::string> words =
      command.starts_with('"') ? split_arguments(command) : split_at_any(command, " \t");
  if (words.empty()) throw Mistake(span, "there is no command before the '|'");
  argv.insert(argv.end(), words.begin(), words.end());

  const Duration limit = os::call_limit(os::kScriptLimit);
  const os::Answer answer =
      os::call({.argv = argv, .limit = limit, .most_bytes = kLargestText, .shows_errors = true});
  if (answer.is_late) {
    throw Mistake(
        span,
        fmt::format("the command '{}' did not end within {}", command, format_duration(limit)),
        "MUSTER_CALL_LIMIT gives it more seconds");
  }
  if (!answer.is_ok() && answer.out.size() <= kLargestText) {
    throw Mistake(span, fmt::format("the command '{}' failed", command),
                  "no shell reads it; for pipes, quotes or variables, put it in a script");
  }
  return decode(fmt::format("{} |", command), answer.out, span);
}

}  // namespace muster::htcondor

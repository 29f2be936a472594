#include "cli/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/secrets.h"
#include "model/usage.h"
#include "os/call.h"
#include "os/file.h"
#include "os/path.h"
#include "store/run_folder.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

// In the order of the enumeration.
constexpr std::array<std::string_view, 4> kOutputNames = {"a page", "a chart", "an archive",
                                                          "a trace"};

// A stream is a device, a pipe, or a descriptor that the shell has opened. Output is appended.
bool is_stream(const std::string& path) {
  const auto status = os::status_of(path);
  return status && (!status->is_regular || path == "/dev/stdout" || path == "/dev/stderr" ||
                    path.starts_with("/dev/fd/"));
}

bool has_marks(const std::string& path, std::string_view start, std::string_view inside) {
  return os::read_file(path, start.size()) == start &&
         os::read_file(path).value_or("").find(inside) != std::string::npos;
}

bool is_earlier_output(const std::string& path, OutputKind kind) {
  switch (kind) {
    case OutputKind::kPage:
      return has_marks(path, "<!DOCTYPE html>\n", "</main>\n<footer>Written by Muster</footer>\n");
    case OutputKind::kChart:
      return has_marks(path, R"(<svg xmlns="http://www.w3.org/2000/svg" width=")",
                       R"(sans-serif"><rect class="paper")");
    case OutputKind::kArchive:
      return os::call(
                 {{"tar", "--list", "--force-local", "--file", path, "--occurrence", "--wildcards",
                   "--no-wildcards-match-slash", "*/provenance.json", "*/.muster/format"}})
          .is_ok();
    case OutputKind::kTrace:
      return os::name_of(path) != kTraceFile && has_marks(path, "seconds,cpu_user,", "\n");
  }
  return false;
}

// Whether `path`, which is real, is a log or lies in the bookkeeping of some run. Such files may be
// empty, or not there yet.
bool is_kept_by_a_run(const std::string& path) {
  const std::string_view name = os::name_of(path);
  const bool is_log = name == "stdout.log" || name == "stderr.log" || name == kTraceFile;
  for (std::string folder = path; folder != "/";) {
    folder = os::parent_of(folder);
    const RunFolder run(folder);
    if (run.exists() && (is_log || os::path_inside(path, os::parent_of(run.database()))))
      return true;
  }
  return false;
}

}  // namespace

void check_output_file(const std::string& path, OutputKind kind) {
  if (path == "-") return;
  const bool is_folder = path.empty() || os::is_folder(path);
  const std::string real = os::real_path(path);
  if (is_folder || ::access((is_stream(path) ? path : os::parent_of(real)).c_str(), W_OK) != 0) {
    throw UsageError(
        fmt::format("cannot write '{}': {}", path, std::strerror(is_folder ? EISDIR : errno)),
        "name a file with -o");
  }
  if (is_stream(path)) return;
  if (is_kept_by_a_run(real))
    throw UsageError(fmt::format("'{}' is one of a run's own files", path), "choose another name");
  const auto status = os::status_of(real);
  if (!status || status->size == 0 || is_earlier_output(real, kind)) return;
  throw UsageError(fmt::format("'{}' exists, and is not {} that Muster wrote", path,
                               kOutputNames[static_cast<size_t>(kind)]),
                   "choose another name, or remove that file first");
}

void write_output_file(const std::string& path, std::string_view text, OutputKind kind) {
  check_output_file(path, kind);
  if (path == "-") return print_output(text);
  if (!is_stream(path)) return os::replace_file(os::real_path(path), text);
  os::write_to(os::open_file(path, O_WRONLY | O_APPEND), text, path);
}

void write_page(const page::Page& page, const std::string& path) {
  write_output_file(path, mask_secrets(page.html()), OutputKind::kPage);
  if (path != "-") print_message(fmt::format("the report is in {}\n", os::short_path(path)));
}

}  // namespace muster::cli

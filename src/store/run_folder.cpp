#include "store/run_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "os/file.h"
#include "os/folder_entries.h"
#include "os/path.h"

namespace muster {
namespace {

constexpr size_t kLongestFolderName = 120;

// The result never holds '@', which sets a further run's number apart from any campaign's name.
std::string folder_name(std::string_view name) {
  std::string folder;
  for (const char c : name) {
    if (folder.size() >= kLongestFolderName && !is_continuation_byte(c)) break;
    const bool is_control = static_cast<unsigned char>(c) < ' ';
    folder += is_control || c == '/' || c == '@' || (c == '.' && folder.empty()) ? '_' : c;
  }
  return folder;
}

// Of "PATH", "PATH@2", "PATH@3" and so on, the highest number that exists. 1 if none does.
int64_t highest_number(const std::string& path) {
  const std::string prefix = std::string(os::name_of(path)) + "@";
  int64_t highest = 1;
  for (const std::string& name : os::list_folder(os::parent_of(path))) {
    if (!name.starts_with(prefix)) continue;
    highest = std::max(highest, parse_integer(name.substr(prefix.size())).value_or(1));
  }
  return highest;
}

}  // namespace

RunFolder::RunFolder(const std::string& path) : path_(os::real_path(path)) {}

std::string RunFolder::shown() const { return printable(os::short_path(path_)); }

bool RunFolder::exists() const { return os::exists(inner("format")); }

void RunFolder::create() const {
  if (exists()) check_format();
  os::make_folders(supervisors());
  os::make_folders(requests());
  if (!exists()) os::replace_file(inner("format"), fmt::format("{}\n", kFormat));
}

// Format 2 has only added to format 1, so an upgrade just keeps earlier releases out.
void RunFolder::upgrade() const {
  if (check_format() != kFormat) os::replace_file(inner("format"), fmt::format("{}\n", kFormat));
}

int RunFolder::check_format() const {
  const auto text = os::read_file(inner("format"), 64);
  if (!text) os::throw_errno("read", inner("format"));
  const auto format = parse_integer(trim(*text));
  if (format >= 1 && format <= kFormat) return static_cast<int>(*format);
  if (format > kFormat) {
    throw FatalError(fmt::format("the run in {} has format {}, and this Muster knows format {}",
                                 shown(), *format, kFormat),
                     "a later release wrote it; use that release, or --new for a fresh run");
  }
  throw FatalError(fmt::format("'{}' is damaged", inner("format")),
                   "it should hold the number of the run folder's format");
}

void RunFolder::refuse_links() const {
  for (const char* name : {"copies", "held", "jobs", "leases", "requests", "supervisors"}) {
    if (!os::is_symlink(inner(name))) continue;
    throw FatalError(fmt::format("'{}' is a link, and Muster deletes what is in that folder",
                                 os::short_path(inner(name))),
                     "remove the link; to have a run on another disk, use --dir");
  }
}

void RunFolder::note_launch() const { ::utimensat(AT_FDCWD, inner("format").c_str(), nullptr, 0); }

std::optional<int64_t> RunFolder::launched_ns() const {
  const auto status = os::status_of(inner("format"));
  return status ? std::optional(status->modified_ns) : std::nullopt;
}

void RunFolder::post_expected_end(std::optional<Timestamp> at) const {
  const std::string path = inner("expected-end");
  if (!at) return void(os::remove_file(path));
  // Always of one length, and written over in place, so that a reader finds no empty file.
  if (const os::Fd file = os::try_open(path, O_WRONLY | O_CREAT | O_NOFOLLOW))
    os::write_all(file.get(), fmt::format("{:20}\n", at->time_since_epoch().count()));
}

std::optional<Timestamp> RunFolder::expected_end() const {
  const auto count = parse_integer(trim(os::read_file(inner("expected-end")).value_or("")));
  return count > 0 ? std::optional(Timestamp(Duration(*count))) : std::nullopt;
}

std::string RunFolder::earlier(std::string_view task_folder, uint32_t serial) const {
  return fmt::format("{}/earlier/{}.{}", path_, task_folder, serial);
}

std::string RunFolder::inner(std::string_view name) const {
  return fmt::format("{}/.muster/{}", path_, name);
}

RunFolder current_run(const std::string& home, std::string_view name) {
  const std::string first = os::join_path(home, "runs/" + folder_name(name));
  const int64_t number = highest_number(first);
  return RunFolder(number == 1 ? first : fmt::format("{}@{}", first, number));
}

RunFolder fresh_run_beside(const RunFolder& run) {
  if (!run.exists()) return run;
  std::string first = run.path();
  const size_t at = first.rfind('@');
  if (at != std::string::npos && parse_integer(first.substr(at + 1))) first.resize(at);
  return RunFolder(fmt::format("{}@{}", first, highest_number(first) + 1));
}

std::optional<RunFolder> latest_run_in(const std::string& folder) {
  std::optional<RunFolder> latest;
  std::optional<int64_t> latest_ns;
  for (const std::string& name : os::list_folder(folder)) {
    const RunFolder run(os::join_path(folder, name));
    if (const auto launched = run.launched_ns(); launched > latest_ns) {
      latest = run;
      latest_ns = launched;
    }
  }
  return latest;
}

}  // namespace muster

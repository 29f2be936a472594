#include "store/inbox.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <vector>

#include <fmt/core.h>

#include "base/errors.h"
#include "os/events.h"
#include "os/file.h"
#include "os/filesystem.h"
#include "os/folder_entries.h"
#include "os/path.h"
#include "os/process.h"

namespace muster {
namespace {

constexpr const char* kRequestExtension = ".feed";
constexpr const char* kAnswerExtension = ".answer";
constexpr Duration kLeftoverAge = std::chrono::hours(24);

// The file appears whole, and only its owner can read it.
void deliver(const std::string& path, std::string_view text) {
  const std::string draft = path + ".tmp";
  try {
    const os::Fd file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file) os::throw_errno("create", draft);
    os::write_to(file, text, draft);
    os::rename_path(draft, path);
  } catch (const Error&) {
    os::remove_file(draft);
    throw;
  }
}

void try_to_deliver(const std::string& path, std::string_view text) {
  try {
    deliver(path, text);
  } catch (const Error&) {
    // Whoever waits has a limit, and the runner meets the full disk at its next commit.
  }
}

std::optional<std::string> read_delivered(const std::string& path) {
  return os::exists_by_now(path) ? os::read_file(path) : std::nullopt;
}

// A request runs commands, so it counts only if nobody else can have written it.
std::optional<std::string> read_own_request(const std::string& path) {
  const os::Fd file = os::try_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != ::geteuid())
    return std::nullopt;
  return os::read_at(file.get(), 0, status.st_size);
}

std::vector<std::string> requests_to(const RunFolder& folder, const std::string& inbox) {
  std::vector<std::string> paths;
  for (const std::string& name : os::list_folder(folder.requests())) {
    if (name.starts_with(inbox) && name.ends_with(kRequestExtension))
      paths.push_back(os::join_path(folder.requests(), name));
  }
  return paths;
}

std::string last_words_path(const RunFolder& folder, const std::string& inbox) {
  return os::join_path(folder.requests(), inbox + kAnswerExtension);
}

void remove_old_messages(const RunFolder& folder) {
  for (const std::string& name : os::list_folder(folder.requests())) {
    const std::string path = os::join_path(folder.requests(), name);
    const Timestamp written = file_time(os::modified_ns(path));
    if ((name.ends_with(kRequestExtension) || name.ends_with(kAnswerExtension)) &&
        os::wall_clock() - written > kLeftoverAge)
      os::remove_file(path);
  }
}

}  // namespace

Inbox::Inbox(RunFolder folder)
    : folder_(std::move(folder)), name_(fmt::format("{:016x}", os::random_number())) {}

bool Inbox::has_request() const { return !requests_to(folder_, name_).empty(); }

// Whichever side removes the request's file decides whether it is taken or withdrawn.
std::optional<std::string> Inbox::take() {
  for (const std::string& path : requests_to(folder_, name_)) {
    auto text = read_own_request(path);
    if (::unlink(path.c_str()) != 0 || !text) continue;
    taken_ = path.substr(0, path.rfind('.'));
    return text;
  }
  return std::nullopt;
}

void Inbox::answer(std::string_view text) { try_to_deliver(taken_ + kAnswerExtension, text); }

void Inbox::close(std::string_view last_words) {
  remove_old_messages(folder_);
  if (!taken_.empty()) try_to_deliver(last_words_path(folder_, name_), last_words);
}

PostedRequest::PostedRequest(const RunFolder& folder, const std::string& inbox,
                             std::string_view text)
    : stem_(fmt::format("{}/{}-{:x}", folder.requests(), inbox, os::random_number())) {
  deliver(stem_ + kRequestExtension, text);
}

PostedRequest::~PostedRequest() {
  if (!withdraw()) os::remove_file(stem_ + kAnswerExtension);
}

bool PostedRequest::withdraw() { return ::unlink((stem_ + kRequestExtension).c_str()) == 0; }

std::optional<std::string> PostedRequest::answer() const {
  return read_delivered(stem_ + kAnswerExtension);
}

std::optional<std::string> last_words_of(const RunFolder& folder, const std::string& inbox) {
  return read_delivered(last_words_path(folder, inbox));
}

}  // namespace muster

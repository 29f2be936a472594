#include "probe/printed_secrets.h"

#include <fcntl.h>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/path.h"
#include "probe/task_folder.h"
#include "text/records.h"

namespace muster {
namespace {

// More than a page shows of a log, and little enough not to delay a task's end.
constexpr int64_t kSearchedEnd = 1 << 20;
constexpr int64_t kMostNoteBytes = 64 << 10;

std::string notes_on(const std::string& dir, std::string_view stream) {
  const std::string log = fmt::format("{}/{}.log", dir, stream);
  const auto status = os::status_of(log);
  if (!status || !status->is_regular || status->size == 0) return "";
  const os::Fd file = os::try_open(log, O_RDONLY);
  const bool is_long = status->size > 2 * kSearchedEnd;
  const int64_t tail_at = is_long ? status->size - kSearchedEnd : 0;
  const std::string head = is_long ? os::read_at(file.get(), 0, kSearchedEnd) : "";
  const std::string tail = os::read_at(file.get(), tail_at, status->size - tail_at);

  std::string notes;
  for (const Secret& secret : own_secrets()) {
    const size_t in_tail = tail.find(secret.value);
    const size_t at = in_tail != kNowhere ? tail_at + in_tail : head.find(secret.value);
    if (at == kNowhere) continue;
    FieldWriter note(stream);
    note.text("name", secret.name).integer("log_size", status->size);
    note.integer("at", at).integer("size", std::ssize(secret.value));
    notes += sealed(note);
  }
  return notes;
}

std::optional<Secret> read_back(const FieldReader& note, const std::string& log) {
  const auto at = note.get<int64_t>("at");
  const auto size = note.get<int64_t>("size");
  const bool is_of_log =
      os::name_of(log).starts_with(note.kind()) && note.integer("log_size") == os::size_of(log);
  if (!is_of_log || at < 0 || size <= 0 || size > kSearchedEnd) return std::nullopt;
  std::string value = os::read_at(os::try_open(log, O_RDONLY | O_NONBLOCK).get(), at, size);
  if (std::ssize(value) != size) return std::nullopt;
  return Secret{note.text("name"), std::move(value)};
}

}  // namespace

void note_printed_secrets(const std::string& dir) {
  if (own_secrets().empty()) return;
  const std::string notes = notes_on(dir, "stdout") + notes_on(dir, "stderr");
  if (notes.empty()) return;
  const std::string path = os::join_path(dir, kPrintedSecretsFile);
  // The first line end closes a note that a crash has cut off.
  if (const os::Fd file = os::try_open(path, O_WRONLY | O_CREAT | O_APPEND))
    os::write_all(file.get(), "\n" + notes);
}

std::vector<Secret> printed_secrets(const std::string& log) {
  const std::string notes =
      os::read_tail(os::join_path(os::parent_of(log), kPrintedSecretsFile), kMostNoteBytes);
  std::vector<Secret> secrets;
  for (std::string_view text = notes, rest = text; take_whole_line(rest); text = rest) {
    const auto line = take_sealed_line(text);
    if (!line) continue;
    if (auto secret = read_back(FieldReader(*line), log)) secrets.push_back(std::move(*secret));
  }
  return secrets;
}

}  // namespace muster

#include "probe/log_finder/outside_log.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/path.h"
#include "os/writers.h"
#include "probe/log_finder/workspace_paths.h"
#include "probe/logs/mlflow_database.h"
#include "text/regex.h"

namespace muster::logs {
namespace {

constexpr size_t kLargestState = 64 << 20;
constexpr int64_t kPrintedTail = 1 << 20;

}  // namespace

OutsideLog::OutsideLog(Attempt& attempt, std::string path, std::optional<EarlierContent> earlier)
    : attempt_(attempt),
      key_(key_of(path)),
      path_(std::move(path)),
      earlier_(earlier),
      writers_(attempt.processes, attempt.is_in_container) {
  const std::optional<Format> likely = likely_format(path_);
  if (likely != Format::kTable && likely != Format::kMlflowDatabase) format_ = likely;
  if (format_ && format_ != Format::kMlflowFile) earlier_.emplace();  // None of these is added to.
  if (format_ == Format::kTensorBoard) weigh_name();
}

std::string OutsideLog::key_of(const std::string& path) {
  if (likely_format(path) != Format::kTrainer) return delivered_path(path);
  return os::join_path(run_of(Format::kTrainer, delivered_path(path)), os::name_of(path));
}

void OutsideLog::note_change(const std::string& path) {
  if (path != path_ && os::modified_ns(path) >= os::modified_ns(path_)) path_ = path;
  if (earlier_ && os::size_of(path_) < earlier_->size) earlier_.emplace();
}

void OutsideLog::note_writer(pid_t pid, int fd) {
  const bool has_emptied_it = !os::appends(pid, fd);
  if (has_emptied_it && !earlier_) earlier_.emplace();
  if (has_emptied_it) writers_.vouch_for_all();
  writers_.note_open(pid, fd, os::size_of(path_));
}

bool OutsideLog::awaits_writer() const {
  if (writers_.has_written_all() || writers_.has_lease() || (is_unique() && writers_.has_others()))
    return false;
  return format_ != Format::kMlflowDatabase && (format_ || status_.size < kLongestHead);
}

// "events.out.tfevents.SECONDS.HOST.PID.NUMBER"
void OutsideLog::weigh_name() {
  static const Regex name(
      R"(tfevents\.(\d{1,12})\.(.+?)\.(\d{1,9})\.\d+(?:\D[^.]*|\.v2|\.[a-z_]\w*)?$)");
  const auto match = name.search(os::name_of(path_));
  if (!match || match->groups[2] != os::Host::here().name) return;
  const auto number = [&](size_t group) {
    return parse_integer(match->groups[group].value_or("")).value_or(0);
  };
  // An older file has the pid of some earlier process.
  if (Timestamp(std::chrono::seconds(number(1) + 1)) >= attempt_.began)
    writers_.note(attempt_.processes.whose(static_cast<pid_t>(number(3))));
}

void OutsideLog::weigh_content() {
  if (format_ == Format::kMlflowFile) {
    const auto tag = os::read_file(fmt::format("{}/tags/{}", run_of(*format_, path_), kFolderTag));
    if (tag) writers_.note(tag == attempt_.dir ? Whose::kOurs : Whose::kOthers);
  } else if (format_ == Format::kTrainer) {
    weigh_state();
  } else if (likely_format(path_) == Format::kMlflowDatabase) {
    if (!format_ && MlflowDatabase(path_).is_mlflows()) format_ = Format::kMlflowDatabase;
  } else if (!format_ && status_.size < kLongestHead) {
    // Its first row will do, since the rest may be several programs'. The copy is judged in full.
    const std::string head = head_of(os::OpenFile(path_));
    format_ = format_of(path_, head);
    if (!format_) format_ = format_of(path_, head.substr(0, head.find('\n', head.find('\n') + 1)));
  }
  if (is_plain() && !writers_.has_ours() && earlier_ && os::size_of(path_) > earlier_->size)
    writers_.note_unseen();
}

// Trainings that differ only later print alike at first, so each new state is weighed anew.
void OutsideLog::weigh_state() {
  const StateMatch match = match_state(os::read_file(path_, kLargestState).value_or(""),
                                       os::read_tail(attempt_.dir + "/stdout.log", kPrintedTail));
  if (match != StateMatch::kEmpty) match_ = match;
}

void OutsideLog::renew_lease() {
  const bool is_undecided = !writers_.has_ours() && !writers_.has_others() &&
                            (is_unique() || format_ == Format::kMlflowFile);
  !is_shared_ && (is_plain() || is_undecided) ? writers_.renew_lease(path_) : writers_.end_lease();
}

std::string_view OutsideLog::kind() const {
  if (!is_unique()) return os::name_of(key_);
  return format_ == Format::kWandb ? ".wandb" : "tfevents";
}

std::string OutsideLog::copy_path() const {
  const std::string folder = attempt_folder(attempt_.dir, attempt_.number);
  const std::optional<std::string_view> inside = os::path_inside(key_, attempt_.cwd);
  return inside ? fmt::format("{}/cwd/{}", folder, *inside) : folder + "/root" + key_;
}

// No lease can be had on a file that is open, and another run's tasks make no claim in this run.
void OutsideLog::look_for_other_writers() {
  if (!is_plain() || !writers_.has_ours() || is_shared_ || writers_.has_lease()) return;
  for (const pid_t pid : os::visible_writers(std::span(&path_, 1)))
    writers_.note(attempt_.processes.whose(pid));
}

void OutsideLog::recognise() {
  path_ = present_path(path_);
  const os::FileStatus status = os::status_of(path_).value_or(status_);
  if (status != status_) weigh_content();
  status_ = status;
}

bool OutsideLog::update(size_t budget) {
  recognise();
  if (format_ == Format::kMlflowDatabase) {
    if (!export_) export_.emplace(copy_path(), attempt_.dir, attempt_.began);
    // While the task runs, a wait here would hold up whoever waits for a lease.
    return export_->update(path_, budget, has_ended_ ? MlflowDatabase::kPatience : Duration());
  }
  if (match_ == StateMatch::kContradicted) {
    if (copy_) std::exchange(copy_, std::nullopt)->remove();
    if (std::exchange(is_claimed_, false)) attempt_.claims.withdraw(key_);
    return true;
  }
  if (!format_ || !is_ours() || is_shared_) return true;
  // What the task has printed vouches for a state, unless at its end another task has a claim too.
  if (!std::exchange(is_claimed_, true)) {
    attempt_.claims.claim(key_);
    look_for_other_writers();
  }
  if (match_ != StateMatch::kPrinted || has_ended_)
    is_shared_ = writers_.has_others() || attempt_.claims.others_on(key_).task != 0;
  if (is_shared_) attempt_.claims.declare_shared(key_);
  if (doubt_of_own()) {
    if (copy_) std::exchange(copy_, std::nullopt)->remove();
    return true;
  }
  if (!copy_) copy_.emplace(*format_, copy_path(), earlier_.value_or(EarlierContent()));
  return copy_->update(path_, budget);
}

std::optional<Doubt> OutsideLog::doubt_of_own() const {
  if (is_shared_ || match_ == StateMatch::kContradicted)
    return doubt(true, "another program wrote to it at the same time");
  if (earlier_ && (!is_plain() || writers_.has_written_all())) return std::nullopt;
  return doubt(true, "it may hold the lines of another program");
}

Doubt OutsideLog::doubt(bool is_shared, std::string_view why) const {
  const std::string_view name = os::path_inside(key_, attempt_.cwd).value_or(key_);
  return {attempt_.number, is_shared,
          fmt::format("{} was not read, since {}. To log into the task's own folder, write {}",
                      printable(name), why, remedy_for(format_.value_or(Format::kTable), key_))};
}

Doubt OutsideLog::abandon(std::string_view why) {
  os::remove_tree(copy_path());
  return doubt(true, why);
}

std::optional<Doubt> OutsideLog::finish() {
  has_ended_ = true;
  if (format_ == Format::kTrainer) weigh_state();
  while (!update(1 << 24)) continue;
  if (is_claimed_) attempt_.claims.release(key_);
  if (!format_ || (format_ == Format::kTrainer && match_ == StateMatch::kEmpty))
    return std::nullopt;
  if (export_) {
    if (export_->has_runs() || !is_ours()) return std::nullopt;
    return doubt(false, "none of its runs has this task's tag");
  }
  if (is_ours()) return doubt_of_own();
  const LogClaims::Others others = attempt_.claims.others_on(key_);
  if (others.is_shared) return doubt(false, "several programs wrote to it at the same time");
  if (others.task != 0 || writers_.has_others() || match_ == StateMatch::kContradicted)
    return std::nullopt;
  if (os::is_being_written(std::span(&path_, 1))) return std::nullopt;  // The task has ended.
  return doubt(false, "it could not be told whether this task wrote it");
}

}  // namespace muster::logs

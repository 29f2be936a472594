#include "cli/jube/pass_report.h"

#include <unistd.h>

#include "base/unicode.h"
#include "cli/jube/common.h"
#include "formats/jube/run/children.h"
#include "os/path.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster::cli::jube_cli {
namespace {

constexpr Duration kInterval = std::chrono::milliseconds(100);
constexpr int64_t kBarWidth = 60;
constexpr std::string_view kClearLine = "\r\x1b[K";

}  // namespace

void PassReport::note(const std::string& message) { say(printable(message) + "\n"); }

void PassReport::warn(const std::string& message, const std::string&) {
  unlogged_ += message + "\n";
}

void PassReport::warn(const Diagnostics& diagnostics) { print_warnings(diagnostics); }

void PassReport::began(const Campaign& campaign, const Capacity&) {
  campaign_ = &campaign;
  for (TaskIndex task = 0; task < campaign.tasks.size(); ++task) added(task);
}

void PassReport::added(TaskIndex task) { ++counts_[campaign_->tasks[task].progress.state]; }

void PassReport::changed(const TaskChange& change) {
  const Task& task = campaign_->tasks[change.task];
  const State state = task.progress.state;
  --counts_[change.before];
  ++counts_[state];
  const std::string line =
      fmt::format("workpackage {} ({}): {}", jube::workpackage_of(task), campaign_->label_of(task),
                  change.reason.empty() ? std::string(name_of(state)) : printable(change.reason));
  unlogged_ += line + "\n";
  if (state == State::kFailed) {
    say(Style::of(STDERR_FILENO).error(line, "see " + os::short_path(campaign_->dir_of(task))));
  } else if (options_.is_verbose) {
    say(line + "\n");
  }
}

std::optional<Instant> PassReport::refresh(Instant now) {
  if (unlogged_.empty()) return std::nullopt;
  if (now < next_refresh_) return next_refresh_;
  next_refresh_ = now + kInterval;
  add_to_log(run_dir_, options_.command, std::exchange(unlogged_, {}));
  if (options_.is_animated && counts_.total() > 0) {
    std::string bar(kBarWidth * counts_[State::kDone] / counts_.total(), '#');
    bar.append(kBarWidth * counts_[State::kFailed] / counts_.total(), 'E').resize(kBarWidth, '.');
    print_message(
        fmt::format("{}{} ({:3}/{:3})", kClearLine, bar, counts_[State::kDone], counts_.total()));
  }
  return std::nullopt;
}

void PassReport::finished() {
  add_to_log(run_dir_, options_.command, std::exchange(unlogged_, {}));
  say("");
}

void PassReport::say(const std::string& text) const {
  print_message(options_.is_animated ? std::string(kClearLine) + text : text);
}

}  // namespace muster::cli::jube_cli

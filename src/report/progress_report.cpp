#include "report/progress_report.h"

#include <unistd.h>

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/events.h"
#include "os/path.h"
#include "os/terminal.h"
#include "report/failure.h"
#include "report/table.h"
#include "text/shell.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kMostFailuresInFull = 10;
// On a terminal, quick successes of a larger run than this show only in the counts.
constexpr int64_t kMostSuccessesListed = 200;
constexpr Duration kWorthListing = 10s;
constexpr size_t kMostRunningShown = 10;
constexpr Duration kFrameInterval = 100ms;
constexpr Duration kClockInterval = 1s;

std::string describe(const Capacity& capacity) {
  std::vector<std::string> limits;
  if (capacity.tasks) limits.push_back(count_of(*capacity.tasks, "task") + " at once");
  if (capacity.cpus) limits.push_back(count_of(*capacity.cpus, "CPU"));
  if (capacity.memory) limits.push_back(format_bytes(*capacity.memory));
  return join(limits, ", ");
}

std::string whole_seconds(Duration duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(std::max(duration, Duration()));
  return seconds < 60s ? fmt::format("{}s", seconds.count()) : format_duration(seconds);
}

}  // namespace

ProgressReport::ProgressReport(bool quiet, std::function<void()> on_began)
    : quiet_(quiet), on_began_(std::move(on_began)), style_(Style::of(STDERR_FILENO)) {}

void ProgressReport::note(const std::string& message) {
  if (!quiet_) console_.print(printable(message) + "\n");
}

void ProgressReport::warn(const std::string& message, const std::string& hint) {
  console_.print(style_.warning(message, hint));
}

void ProgressReport::warn(const Diagnostics& diagnostics) {
  console_.print(diagnostics.render(style_.colour));
}

void ProgressReport::began(const Campaign& campaign, const Capacity& capacity,
                           const std::map<std::string, Duration>& usual_times) {
  campaign_ = &campaign;
  began_ = os::now();
  for (const Step& step : campaign.steps) {
    const auto usual = usual_times.find(step.name);
    steps_.push_back(usual == usual_times.end() ? StepWork()
                                                : StepWork{.samples = 1, .sampled = usual->second});
  }
  for (const Task& task : campaign.tasks) count(task, task.progress.state, 1);

  std::string opening = fmt::format("{}: {}", campaign.name, count_of(counts_.total(), "task"));
  if (counts_[State::kPending] != counts_.total()) {
    opening += fmt::format(" ({})", format_counts(counts_, Style()));
  }
  note(fmt::format("{} in {}, with {}", opening, os::short_path(campaign.run_dir),
                   describe(capacity)));
  if (counts_[State::kRunning] > 0) {
    note(fmt::format("adopting {} from an earlier runner",
                     count_of(counts_[State::kRunning], "task")));
  }
  if (on_began_) {
    console_.flush();
    on_began_();
  }
  style_ = Style::of(STDERR_FILENO);
  is_live_ = !quiet_ && os::is_terminal(STDERR_FILENO);
}

void ProgressReport::adopted(TaskIndex task, Timestamp started) { running_[task] = started; }

void ProgressReport::changed(const TaskChange& change) {
  const Task& task = campaign_->tasks[change.task];
  const State state = task.progress.state;
  count(task, change.before, -1);
  count(task, state, 1);
  has_news_ = true;
  if (state == State::kRunning) {
    running_[change.task] = os::wall_clock();
    return;
  }
  if (running_.erase(change.task) > 0 && change.duration) {
    busy_ += std::min(*change.duration, os::now() - began_);
    if (has_succeeded(state)) {
      StepWork& step = steps_[campaign_->kind_of(task).step];
      step.samples += 1;
      step.sampled += *change.duration;
    }
  }
  if (is_active(change.before) || state == State::kFailed) print_end_of_attempt(task, change);
}

void ProgressReport::count(const Task& task, State state, int by) {
  if (task.part != Part::kSelected) return;
  counts_[state] += by;
  if (state == State::kPending) steps_[campaign_->kind_of(task).step].pending += by;
}

void ProgressReport::print_end_of_attempt(const Task& task, const TaskChange& change) {
  const State state = task.progress.state;
  if (quiet_ && state != State::kFailed) return;
  if (is_live_ && has_succeeded(state) && counts_.total() > kMostSuccessesListed &&
      change.duration < kWorthListing) {
    return;
  }
  const std::string total = std::to_string(counts_.total());
  const bool is_retry = state == State::kPending;
  std::string line = fmt::format(
      "[{:>{}}/{}] {} task {} ({})", counts_.ended(), total.size(), total,
      style_.paint(is_retry ? Ink::kYellow : ink_of(state), is_retry ? "again" : name_of(state)),
      task.id, campaign_->label_of(task));
  if (change.duration) line += " after " + format_duration(*change.duration);
  if (state != State::kCancelled && !change.reason.empty()) line += ": " + printable(change.reason);
  if (has_succeeded(state) && !change.metrics.empty())
    line += ": " + format_metrics(change.metrics);
  line += '\n';

  if (state == State::kFailed && change.before != State::kPending) {
    const std::string dir = campaign_->dir_of(task);
    line += ++failures_shown_ <= kMostFailuresInFull
                ? failure_details(dir, style_)
                : fmt::format("    log: {}/stderr.log\n", printable(os::short_path(dir)));
  }
  console_.print(line);
}

std::optional<Instant> ProgressReport::refresh(Instant now) {
  if (!is_live_) return std::nullopt;
  if (now >= drawn_ + (has_news_ ? kFrameInterval : kClockInterval)) {
    is_live_ = os::is_terminal(STDERR_FILENO);  // It no longer is after a hang-up.
    console_.show_live(is_live_ ? live_area(now) : "");
    drawn_ = now;
    has_news_ = false;
  }
  return drawn_ + (has_news_ ? kFrameInterval : kClockInterval);
}

std::string ProgressReport::live_area(Instant now) {
  const os::TerminalSize size = os::terminal_size(STDERR_FILENO);
  const Style style{style_.colour, size.columns - 1};
  const auto left = estimate(now);
  const std::string clock = fmt::format("{}/{}  {}{}", with_commas(counts_.ended()),
                                        with_commas(counts_.total()), whole_seconds(now - began_),
                                        left ? ", about " + whole_seconds(*left) + " left" : "");
  const std::string plain_counts = format_counts(counts_, Style());
  if (size.columns < 50 || size.rows < 6) return ellipsize(clock, style.width) + "\n";

  const size_t bar_width =
      std::min<size_t>(30, style.width - std::min(style.width, clock.size() + 3));
  std::string text =
      fmt::format("{} {}\n{}\n", progress_bar(counts_, bar_width, style), clock,
                  plain_counts.size() <= style.width ? format_counts(counts_, style)
                                                     : ellipsize(plain_counts, style.width));
  Table table;
  table.add_column("", Table::Align::kRight);
  table.add_column("");
  table.add_column("", Table::Align::kRight);
  for (const auto& [index, started] : running_) {
    if (table.row_count() == std::min(kMostRunningShown, size.rows - 5)) break;
    const Task& task = campaign_->tasks[index];
    table.add_row({{std::to_string(task.id), Ink::kDim},
                   campaign_->label_of(task),
                   whole_seconds(os::wall_clock() - started)});
  }
  text += table.render(style, "  ");
  if (running_.size() > table.row_count()) {
    text += fmt::format("  and {} more\n", running_.size() - table.row_count());
  }
  return text;
}

std::optional<Duration> ProgressReport::estimate(Instant now) {
  for (StepWork& step : steps_) step.running.clear();
  Duration busy = busy_;
  for (const auto& [index, started] : running_) {
    const Duration elapsed = os::wall_clock() - started;
    steps_[campaign_->kind_of(campaign_->tasks[index]).step].running.push_back(elapsed);
    busy += std::min(elapsed, now - began_);
  }
  if (now - began_ < kFrameInterval) return std::nullopt;
  return time_left(steps_, to_seconds(busy) / to_seconds(now - began_));
}

void ProgressReport::finished() {
  console_.show_live("");
  const bool went_well = counts_[State::kDone] + counts_[State::kStopped] == counts_.total();
  if (!quiet_ || !went_well) {
    console_.print(fmt::format("{}: {} in {}\n{}", printable(campaign_->name),
                               format_counts(counts_, style_), format_duration(os::now() - began_),
                               quiet_ ? "" : next_steps()));
  }
  console_.flush();
}

std::string ProgressReport::next_steps() const {
  const std::string run = printable(shell_quote(os::short_path(campaign_->run_dir)));
  if (counts_[State::kFailed] > 0) {
    return fmt::format("'muster status {}' lists the failures; running again retries them\n", run);
  }
  if (counts_[State::kCancelled] > 0) return "running it again resumes the run\n";
  if (counts_[State::kPending] > 0)
    return "a launch that leaves nothing out runs the pending tasks\n";
  const bool has_metrics =
      std::ranges::any_of(campaign_->kinds, [](const Kind& kind) { return !kind.metrics.empty(); });
  return fmt::format("see 'muster {} {}'\n", has_metrics ? "results" : "logs", run);
}

}  // namespace muster

#include "view/progress/progress_report.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/events.h"
#include "os/path.h"
#include "os/terminal.h"
#include "text/shell.h"
#include "view/progress/failure.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr int64_t kMostFailuresInFull = 10;
// On a terminal, quick successes of a larger run than this show only in the counts.
constexpr int64_t kMostSuccessesListed = 50;
constexpr Duration kWorthListing = 10s;
constexpr size_t kTallestLiveArea = 30;
constexpr size_t kLinesLeftAbove = 4;
constexpr Duration kFrameInterval = 100ms;
constexpr Duration kClockInterval = 1s;

std::string describe_room(const Capacity& capacity) {
  if (capacity.is_queue()) return "on " + capacity.queue;
  std::vector<std::string> limits;
  if (capacity.tasks) limits.push_back(count_of(*capacity.tasks, "task") + " at once");
  if (capacity.cpus) limits.push_back(count_of(*capacity.cpus, "CPU"));
  if (capacity.memory) limits.push_back(format_bytes(*capacity.memory));
  if (!capacity.cards.empty()) limits.push_back(count_of(std::ssize(capacity.cards), "GPU"));
  return "with " + join(limits, ", ");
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

void ProgressReport::began(const Campaign& campaign, const Capacity& capacity) {
  const bool is_fed = std::exchange(campaign_, &campaign) != nullptr;
  if (!is_fed) began_ = os::now();
  counts_ = {};
  live_.reset();
  searches_.clear();
  tasks_to_come_ = 0;
  for (TaskIndex task = 0; task < campaign.tasks.size(); ++task) added(task);

  std::string opening = fmt::format("{}: {}", campaign.name, count_of(counts_.total(), "task"));
  if (campaign.is_searching) opening += " so far";
  if (counts_[State::kPending] != counts_.total()) {
    opening += fmt::format(" ({})", format_counts(counts_, Style()));
  }
  note(fmt::format("{} in {}, {}", opening, os::short_path(campaign.run_dir),
                   describe_room(capacity)));
  if (const int64_t active = counts_[State::kRunning] + counts_[State::kQueued];
      active > 0 && !is_fed) {
    note(fmt::format("adopting {} from an earlier runner", count_of(active, "task")));
  }
  if (!capacity.is_queue()) handed_over();
  if (!quiet_ && !on_began_ && os::is_terminal(STDERR_FILENO)) live_.emplace(campaign);
}

void ProgressReport::handed_over() {
  if (!on_began_) return;
  console_.flush();
  std::exchange(on_began_, nullptr)();
  style_ = Style::of(STDERR_FILENO);
}

void ProgressReport::adopted(TaskIndex task, Timestamp started) {
  if (live_) live_->set_running(task, started);
}

void ProgressReport::added(TaskIndex index) {
  const Task& task = campaign_->tasks[index];
  if (task.part == Part::kSelected && task.counts()) ++counts_[task.progress.state];
  if (live_) live_->add(index);
  has_news_ = true;
}

void ProgressReport::removed(TaskIndex index) {
  const Task& task = campaign_->tasks[index];
  if (task.part == Part::kSelected && task.counts()) --counts_[task.progress.state];
}

void ProgressReport::changed(const TaskChange& change) {
  const Task& task = campaign_->tasks[change.task];
  const State state = task.progress.state;
  if (task.part == Part::kSelected) {
    --counts_[change.before];
    if (task.counts()) ++counts_[state];
  }
  if (live_) live_->change(change);
  has_news_ = true;
  // Of the tasks that a failure makes Muster skip there may be many, and the summary counts them.
  const bool was_attempt = change.before == State::kRunning || change.duration;
  if (is_active(state) && !change.duration) return;
  if (was_attempt || state == State::kFailed ||
      (change.before == State::kQueued && state == State::kCancelled &&
       !change.reason.starts_with("cancelled")) ||
      (state == State::kSkipped && !change.reason.starts_with("needs task"))) {
    print_end_of_attempt(task, change);
  }
}

void ProgressReport::expects_end(Timestamp at) {
  if (live_) live_->expect_end(at);
}

void ProgressReport::searched(SearchNews news) {
  searches_ = std::move(news.searches);
  tasks_to_come_ = std::reduce(news.tasks_to_come.begin(), news.tasks_to_come.end());
  has_news_ = true;
}

void ProgressReport::measured(TaskIndex task, const std::vector<MetricValue>& metrics) {
  has_seen_metrics_ |= !metrics.empty();
  if (live_) live_->measure(task, metrics);
}

void ProgressReport::print_end_of_attempt(const Task& task, const TaskChange& change) {
  const State state = task.progress.state;
  has_seen_metrics_ |= !change.metrics.empty();
  if (quiet_ && state != State::kFailed) return;
  if (live_ && has_succeeded(state) && counts_.total() + tasks_to_come_ > kMostSuccessesListed &&
      change.duration < kWorthListing) {
    return;
  }
  const std::string total = std::to_string(counts_.total() + tasks_to_come_);
  const bool is_retry = !has_ended(state);
  std::string line =
      fmt::format("[{:>{}}/{}] {} task {} ({})", counts_.ended(), total.size(), total,
                  style_.paint(is_retry ? Ink::kYellow : ink_of(state),
                               !is_retry                            ? name_of(state)
                               : change.reason.starts_with("waits") ? "waiting"
                                                                    : "again"),
                  task.id, campaign_->label_of(task));
  if (change.duration) line += " after " + format_duration(*change.duration);
  if (!change.reason.empty() && !change.reason.starts_with("cancelled"))
    line += ": " + printable(change.reason);
  if (has_succeeded(state) && !change.metrics.empty())
    line += ": " + format_metrics(change.metrics);
  line += '\n';

  if (state == State::kFailed && (change.before == State::kRunning || change.duration)) {
    const std::string dir = campaign_->dir_of(task);
    line += ++failures_shown_ <= kMostFailuresInFull
                ? failure_details(dir, style_)
                : fmt::format("    log: {}/stderr.log\n", printable(os::short_path(dir)));
  }
  console_.print(line);
}

std::optional<Instant> ProgressReport::refresh(Instant now) {
  const auto next_frame = [&] { return frames_.next(has_news_ ? kFrameInterval : kClockInterval); };
  if (!live_) return std::nullopt;
  if (now < next_frame()) return next_frame();
  if (!os::is_terminal(STDERR_FILENO)) {  // The terminal has been hung up.
    live_.reset();
    console_.show_live("");
    return std::nullopt;
  }
  const os::TerminalSize size = os::terminal_size(STDERR_FILENO);
  const size_t height =
      std::min(size.rows - std::min(size.rows, kLinesLeftAbove), kTallestLiveArea);
  console_.show_live(live_->render(
      {.counts = counts_, .cards = cards_, .searches = searches_, .tasks_to_come = tasks_to_come_},
      height, {style_.colour, size.columns - 1}));
  frames_.spent(os::now() - now);
  has_news_ = false;
  return next_frame();
}

void ProgressReport::finished() {
  console_.show_live("");
  for (const std::string& line : lines_of(searches_)) note(line);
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
    return fmt::format("'muster status {}' lists the failures; running again{} retries them\n", run,
                       searches_.empty() ? "" : " with '--state failed,skipped'");
  }
  if (counts_[State::kCancelled] > 0 || tasks_to_come_ > 0)
    return "running it again resumes the run\n";
  if (counts_[State::kQueued] + counts_[State::kRunning] > 0)
    return fmt::format("see 'muster status {}'\n", run);
  if (counts_[State::kPending] > 0)
    return std::ranges::count(campaign_->tasks, Part::kLeftOut, &Task::part) > 0
               ? "a launch that leaves nothing out runs the pending tasks\n"
               : "running it again resumes the run\n";
  const bool has_metrics =
      has_seen_metrics_ || std::ranges::any_of(campaign_->kinds, [](const Kind& kind) {
        return !std::ranges::all_of(kind.metrics, &MetricSpec::is_wildcard);
      });
  return fmt::format("see 'muster {} {}'\n", has_metrics ? "results" : "logs", run);
}

}  // namespace muster

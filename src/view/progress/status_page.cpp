#include "view/progress/status_page.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/events.h"
#include "view/progress/failure.h"
#include "view/progress/gpu_bars.h"
#include "view/progress/worker_table.h"

namespace muster {
namespace {

constexpr int64_t kSmallRun = 20;
constexpr size_t kMostRunningShown = 20;
constexpr size_t kMostRunningKept = 2000;  // For the live page.
constexpr int64_t kMostFailuresWithLogs = 3;
constexpr int64_t kMostFailuresShown = 10;
constexpr size_t kMostReasonsPerStep = 5;
constexpr size_t kMostSearchesShown = 20;

using Align = Table::Align;

Sheet task_sheet() { return {"", {{"id", true}, {"task"}, {"state"}, {"time", true}, {"notes"}}}; }

std::vector<Cell> task_row(const TaskRecord& task, Timestamp now,
                           std::optional<Duration> quiet_time) {
  const State state = task.progress.state;
  std::vector<std::string> notes;
  if (quiet_time) notes.push_back("quiet for " + whole_seconds(*quiet_time));
  if (task.picked != Params()) notes.push_back(label_of("picked", task.picked));
  if (task.removed) notes.emplace_back("removed");
  if (task.is_cleaned) notes.emplace_back("cleaned");
  if (task.is_stale()) notes.push_back("stale: " + task.stale_reason());
  if (task.progress.attempts > 1)
    notes.push_back(fmt::format("attempt {}", task.progress.attempts));
  if (!task.reason.empty()) notes.push_back(task.reason);
  if (task.reason.empty() && !task.job.empty()) notes.push_back("job " + task.job);
  if (task.metrics && !task.metrics->found.empty())
    notes.push_back(format_metrics(task.metrics->found));
  const auto duration = state == State::kPending ? std::nullopt : task.duration(now);
  return {std::to_string(task.id), label_of(task.step, task.params),
          Cell(name_of(state), ink_of(state)), duration ? format_duration(*duration) : "",
          join(notes, "; ")};
}

std::string more_of(int64_t count, std::string_view state) {
  return fmt::format("  and {} more: 'muster status --state {}'\n", with_commas(count), state);
}

}  // namespace

StatusPage::StatusPage(Heading heading, bool lists_every_task, const Style& style)
    : heading_(std::move(heading)),
      lists_every_task_(lists_every_task),
      style_(style),
      now_(os::wall_clock()),
      every_task_(task_sheet()),
      running_(task_sheet()) {
  for (const std::string& step : heading_.steps) summary_of(step);
}

StatusPage::StepSummary& StatusPage::summary_of(const std::string& step) {
  const auto found = std::ranges::find(steps_, step, &StepSummary::name);
  return found != steps_.end() ? *found : steps_.emplace_back(StepSummary{step});
}

void StatusPage::add(const TaskView& task) {
  const TaskRecord& record = task.record;
  const State state = record.progress.state;
  StepSummary& step = summary_of(record.step);
  ++counts_[state];
  ++step.counts[state];
  if (record.params.find(kTrialParam)) ++step.trial_tasks;
  if (record.is_cleaned) ++cleaned_;
  if (record.is_stale() && stale_++ == 0)
    first_stale_ = fmt::format("task {}: {}", record.id, printable(record.stale_reason()));
  if (record.progress.has_result() && !record.code.empty()) ++step.codes[record.code];
  if (state == State::kDone && !record.reason.empty() && remarks_++ == 0)
    first_remark_ = fmt::format("task {}: {}", record.id, printable(record.reason));

  if (state == State::kPending && !record.removed) {
    note_waiting(step, record.reason, 1);
  } else if (state == State::kQueued) {
    // Without the job's id, so that like reasons are counted together.
    note_waiting(
        step, record.job.empty() ? record.reason : replace_all(record.reason, " " + record.job, ""),
        1);
  } else if (has_succeeded(state)) {
    ++step.successes;
    step.time_of_successes += record.duration(now_).value_or(Duration());
  }
  add_to_lists(task);
}

void StatusPage::add(const TaskTally& tally) {
  StepSummary& step = summary_of(tally.step);
  counts_[tally.state] += tally.count;
  step.counts[tally.state] += tally.count;
  if (tally.state == State::kPending) return note_waiting(step, tally.reason, tally.count);
  step.successes += tally.count;
  step.time_of_successes += tally.time;
}

void StatusPage::add(const std::vector<search::Study>& studies) {
  int64_t drawn = 0;
  int64_t to_come = 0;
  for (const search::Study& study : studies) {
    drawn += std::ssize(study.trials());
    to_come += study.trials_to_come();
    if (searches_.size() < kMostSearchesShown) searches_.push_back(study.standing());
  }
  if (studies.size() > searches_.size()) {
    searches_.push_back(
        {fmt::format("and {} more: see 'muster report'", studies.size() - searches_.size())});
  }
  if (drawn > 0) share_to_come_ = static_cast<double>(to_come) / static_cast<double>(drawn);
}

int64_t StatusPage::tasks_to_come(const StepSummary& step) const {
  return std::llround(share_to_come_ * static_cast<double>(step.trial_tasks));
}

int64_t StatusPage::tasks_to_come() const {
  int64_t count = 0;
  for (const StepSummary& step : steps_) count += tasks_to_come(step);
  return count;
}

void StatusPage::note_waiting(StepSummary& step, const std::string& reason, int64_t count) {
  const bool has_place = step.waiting.size() < kMostReasonsPerStep || step.waiting.contains(reason);
  step.waiting[has_place ? reason : "for other reasons"] += count;
}

void StatusPage::add_to_lists(const TaskView& task) {
  const TaskRecord& record = task.record;
  const State state = record.progress.state;
  note_nan(record);
  const auto quiet_time = quiet_time_of(task);
  if (quiet_time) quiet_.add(record.id, label_of(record.step, record.params), *quiet_time);
  if (lists_every_task_ || counts_.total() <= kSmallRun)
    every_task_.rows.push_back(task_row(record, now_, quiet_time));
  if (state == State::kRunning && running_.rows.size() < kMostRunningKept) {
    running_.rows.push_back(task_row(record, now_, quiet_time));
  }
  if (state != State::kFailed || counts_[state] > kMostFailuresShown) return;
  failures_ += fmt::format("  task {} ({}): {}\n", record.id, label_of(record.step, record.params),
                           printable(record.reason));
  if (counts_[state] <= kMostFailuresWithLogs && record.start) {
    failures_ += failure_details(task.dir, style_);
  }
}

// By the latest value, since a `reduce: min` hides that a training has diverged.
void StatusPage::note_nan(const TaskRecord& record) {
  if (!record.metrics) return;
  const std::vector<MetricValue>& metrics = record.metrics->found;
  const auto nan = std::ranges::find_if(
      metrics, [](const MetricValue& metric) { return std::isnan(metric.latest); });
  if (nan == metrics.end() || ++nans_ > kMostFailuresShown + 1) return;
  nan_lines_ += nans_ > kMostFailuresShown
                    ? "  and more: see 'muster results'\n"
                    : fmt::format("  task {} ({}): {} is nan\n", record.id,
                                  label_of(record.step, record.params), printable(nan->name));
}

std::string StatusPage::render() const {
  std::string page = headline();
  if (!heading_.note.empty()) page += fmt::format("note: {}\n", printable(heading_.note));
  const auto add_section = [&](std::string_view title, const std::string& body) {
    if (body.empty()) return;
    page += title.empty() ? "\n" : fmt::format("\n{}\n", style_.paint(Ink::kBold, title));
    page += body;
  };
  if (!searches_.empty()) add_section("", join(lines_of(searches_), "\n") + "\n");
  add_section("", gpu_bars(heading_.cards, heading_.cards.size(), style_));
  if (!heading_.workers.empty()) add_section("", worker_table(heading_.workers, now_, style_));
  if (steps_.size() > 1) add_section("", step_table());

  Sheet running = running_;
  running.rows.resize(std::min(running.rows.size(), kMostRunningShown));
  const int64_t unlisted = counts_[State::kRunning] - std::ssize(running.rows);
  if (lists_every_task_ || counts_.total() <= kSmallRun) {
    add_section("", sheets_text({every_task_}, "table", style_));
  } else {
    add_section("", sheets_text({running}, "table", style_) +
                        (unlisted > 0 ? more_of(unlisted, "running") : ""));
  }
  if (const std::string quiet = quiet_.summary(); !quiet.empty()) {
    add_section("Quiet",
                fmt::format("  {}\n  it writes nothing and uses no CPU or GPU; 'muster cancel ID' "
                            "ends it, as 'stall' would in time\n",
                            quiet));
  }
  add_section("Not a number", nan_lines_);
  add_section("Waiting", waiting_lines());
  const int64_t unshown = counts_[State::kFailed] - kMostFailuresShown;
  add_section("Failed", failures_ + (unshown > 0 ? more_of(unshown, "failed") : ""));
  if (stale_ > 0) {
    add_section("Stale", fmt::format("  {} changed since ({})\n  'muster run --redo changed' "
                                     "redoes that, and 'muster accept' keeps it\n",
                                     count_of(stale_, "finished task has", "finished tasks have"),
                                     first_stale_));
  }
  add_section("Code", code_lines());
  if (cleaned_ > 0 && !lists_every_task_ && counts_.total() > kSmallRun) {
    add_section("Cleaned",
                fmt::format("  {} gone; 'muster status --all' shows which\n",
                            count_of(cleaned_, "task's outputs are", "tasks' outputs are")));
  }
  if (remarks_ > 0 && !lists_every_task_ && counts_.total() > kSmallRun) {
    add_section("Notes", fmt::format("  {} one ({})\n",
                                     count_of(remarks_, "finished task has", "finished tasks have"),
                                     first_remark_));
  }
  return page;
}

Dashboard StatusPage::dashboard() const {
  Dashboard dashboard{
      .title = fmt::format("{} in {}: {}", heading_.name, heading_.folder, condition()),
      .counts = counts_,
      .left = estimate(),
      .cards = heading_.cards,
      .searches = searches_,
      .tasks_to_come = tasks_to_come()};
  dashboard.quiet = quiet_.summary();
  const std::string waiting = waiting_lines();
  dashboard.footnote = trim(std::string_view(waiting).substr(0, waiting.find('\n')));
  if (!heading_.workers.empty())
    dashboard.title += "; workers: " + worker_summary(heading_.workers);
  if (stale_ > 0) {
    dashboard.footnote = count_of(stale_, "task is stale", "tasks are stale") +
                         (waiting.empty() ? "" : "; " + dashboard.footnote);
  }
  return dashboard;
}

RunActivity StatusPage::activity() const {
  RunActivity activity{condition(),    estimate(),
                       heading_.cards, heading_.workers,
                       running_,       {"Waiting", {{"step"}, {"tasks", true}, {"why"}}}};
  activity.running.title = "Running";
  for (const StepSummary& step : steps_) {
    for (const auto& [reason, count] : step.waiting)
      activity.waiting.rows.push_back({step.name, with_commas(count), reason});
  }
  return activity;
}

std::string StatusPage::condition() const {
  if (heading_.runner) return "run by " + *heading_.runner;
  return counts_.ended() < counts_.total() || share_to_come_ > 0
             ? "no runner; 'muster run' resumes it"
             : "finished";
}

std::optional<Duration> StatusPage::estimate() const {
  if (!heading_.runner || lists_every_task_) return std::nullopt;
  return time_until(heading_.expected_end);
}

std::string StatusPage::headline() const {
  const auto left = estimate();
  StateCounts expected = counts_;
  expected[State::kPending] += tasks_to_come();
  return fmt::format("{} in {}: {}\n{} {}{}\n", style_.paint(Ink::kBold, printable(heading_.name)),
                     heading_.folder, condition(), progress_bar(expected, 20, style_),
                     format_counts(counts_, style_),
                     left ? fmt::format("; about {} left", whole_seconds(*left)) : "");
}

std::string StatusPage::step_table() const {
  Table table;
  table.add_column("step");
  table.add_column("tasks", Align::kRight);
  for (const State state : kStates) table.add_column(name_of(state), Align::kRight);
  table.add_column("mean time", Align::kRight);
  for (const StepSummary& step : steps_) {
    if (step.counts.total() == 0) continue;
    std::vector<Cell> row = {step.name, with_commas(step.counts.total())};
    for (const State state : kStates) {
      row.emplace_back(step.counts[state] > 0 ? with_commas(step.counts[state]) : "",
                       ink_of(state));
    }
    row.emplace_back(step.successes > 0 ? format_duration(step.time_of_successes / step.successes)
                                        : "");
    table.add_row(std::move(row));
  }
  return table.render(style_);
}

std::string StatusPage::code_lines() const {
  std::string lines;
  for (const StepSummary& step : steps_) {
    if (step.codes.size() < 2) continue;
    std::vector<std::string> parts;
    for (const auto& [code, count] : step.codes)
      parts.push_back(fmt::format("{} ran {}", with_commas(count), code));
    lines += fmt::format("  the tasks of {} ran different code: {}\n", step.name, some_of(parts));
  }
  return lines.empty() ? "" : lines + "  'muster run --redo code' brings them all to today's\n";
}

std::string StatusPage::waiting_lines() const {
  std::string lines;
  for (const StepSummary& step : steps_) {
    for (const auto& [reason, count] : step.waiting) {
      lines +=
          fmt::format("  {} of {}: {}\n", count_of(count, "task"), step.name, printable(reason));
    }
  }
  return lines;
}

}  // namespace muster

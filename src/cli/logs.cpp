#include <unistd.h>

#include <set>
#include <thread>

#include "cli/commands.h"
#include "cli/target.h"
#include "os/throttle.h"
#include "view/progress/log_printer.h"

namespace muster::cli {
namespace {

using namespace std::chrono_literals;

// A task that was selected once is followed to its end, even if it was selected by its state.
void follow(const RunFolder& folder, const RunView::Query& query, LogPrinter& printer,
            Output& output) {
  std::set<TaskId> seen;
  std::set<TaskId> following;
  bool can_go_on = true;
  const auto print_news = [&] {
    RunView view(folder);
    view.select(query, [&](const TaskView& task) {
      if (seen.insert(task.record.id).second) following.insert(task.record.id);
    });
    can_go_on = false;
    view.select({.detail = RunView::Detail::kProgress, .with_removed = true},
                [&](const TaskView& task) {
                  if (!following.contains(task.record.id)) return;
                  printer.print(task);
                  const State state = task.record.progress.state;
                  if (has_ended(state)) following.erase(task.record.id);
                  can_go_on |= is_active(state) || (state == State::kPending && view.runner());
                });
    printer.forget_line_limit();
  };
  os::Throttle looks(5, 100ms, 5s);
  while (can_go_on) {
    std::this_thread::sleep_until(looks.next());
    looks.run(print_news);
    output.flush();
  }
}

}  // namespace

Exit logs_command(const Words& words) {
  Arguments arguments("logs", kTargetUsage,
                      std::string("Prints what tasks have written.") + kTargetHelp);
  bool following = false;
  bool only_stdout = false;
  bool only_stderr = false;
  bool all = false;
  std::optional<std::string> tail;
  std::optional<std::string> attempt;
  arguments.flag("-f,--follow", following, "Go on printing until the tasks have ended");
  arguments.flag("--stdout", only_stdout, "Only stdout; for one task, exactly its bytes");
  arguments.flag("--stderr", only_stderr, "Only stderr; likewise");
  arguments.option("-n,--tail", "N", tail, "Only the last N lines of each log");
  arguments.option("--attempt", "N", attempt, "That attempt, and not the latest");
  arguments.flag("-a,--all", all, "Also tasks that are no longer in the campaign");
  const Target target = parse_target(arguments, words);

  LogPrinter::Options options;
  if (only_stdout || !only_stderr) options.streams.emplace_back("stdout");
  if (only_stderr || !only_stdout) options.streams.emplace_back("stderr");
  if (tail) options.last_lines = parse_count("--tail", *tail, 0);
  if (attempt) options.attempt = parse_count("--attempt", *attempt, 1);

  const RunView::Query query{target.selection, RunView::Detail::kProgress, all};
  const auto view = open_view(target.folder, true);
  int64_t selected = 0;
  view->select(query, [&](const TaskView&) { ++selected; });
  options.headings = selected != 1 || options.streams.size() > 1;

  Output output;
  LogPrinter printer(options, Style::of(STDOUT_FILENO), output);
  if (following) {
    follow(target.folder, query, printer, output);
    return Exit::kSuccess;
  }
  bool has_logs = false;
  view->select(query, [&](const TaskView& task) { has_logs |= printer.print(task); });
  output.flush();
  if (!has_logs)
    print_message(selected == 0 ? "no task is selected\n" : "there are no such logs yet\n");
  return Exit::kSuccess;
}

}  // namespace muster::cli

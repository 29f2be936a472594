#include "cli/status.h"

#include <unistd.h>

#include <csignal>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/target.h"
#include "os/events.h"
#include "os/terminal.h"
#include "report/status_page.h"
#include "report/task_list.h"

namespace muster::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kWatchInterval = 1s;
constexpr int kTimeBetweenPerCost = 10;

struct Page {
  std::string text;
  bool can_change = false;
};

Page status_page(RunView& view, const RunView::Query& query) {
  const auto& runner = view.runner();
  StatusPage page({view.run().name, view.folder().shown(),
                   runner ? std::optional(runner->describe()) : std::nullopt, view.run().steps},
                  !query.selection.is_everything() || query.with_removed, Style::of(STDOUT_FILENO));
  bool can_change = runner.has_value();
  view.select(query, [&](const TaskView& task) {
    page.add(task);
    can_change |= is_active(task.record.progress.state);
  });
  return {page.render(), can_change};
}

// Drawn over the last one, on the alternate screen, with no line wrapping.
std::string as_frame(const std::string& page) {
  std::vector<std::string_view> lines = split(page, '\n');
  lines.resize(std::min(lines.size(), os::terminal_size(STDOUT_FILENO).rows));
  std::string frame = "\x1b[?1049h\x1b[?7l\x1b[H";
  for (size_t i = 0; i < lines.size(); ++i) {
    frame += fmt::format("{}\x1b[K{}", i > 0 ? "\n" : "", lines[i]);
  }
  return frame + "\x1b[J\x1b[?7h";
}

Exit watch(const RunFolder& folder, const RunView::Query& query) {
  const bool is_live = os::is_terminal(STDOUT_FILENO);
  os::Signals signals{SIGINT, SIGTERM, SIGWINCH};
  Output output;
  Page page;
  bool is_interrupted = false;
  bool has_drawn = false;
  while (!is_interrupted) {
    const Instant began = os::now();
    page = status_page(*open_view(folder, has_drawn), query);
    if (!page.can_change) break;
    output.write(is_live ? as_frame(page.text) : page.text + "\n");
    output.flush();
    has_drawn = true;

    os::Poller poller;
    poller.watch(signals.fd());
    poller.wake_at(began + std::max(kWatchInterval, kTimeBetweenPerCost * (os::now() - began)));
    poller.wait();
    for (const int signal : signals.take()) is_interrupted |= signal != SIGWINCH;
  }
  if (is_live && has_drawn) output.write("\x1b[?1049l");
  output.write(page.text);
  output.flush();
  return is_interrupted ? Exit::kInterrupted : Exit::kSuccess;
}

}  // namespace

void print_status_json(RunView& view, RunView::Query query) {
  query.detail = RunView::Detail::kCommand;
  query.with_metrics = true;
  Output output;
  JsonTaskList list(view.run().name, view.folder().path(), output);
  view.select(query, [&](const TaskView& task) { list.add(task); });
  list.finish();
  output.flush();
}

Exit status_command(const Words& words) {
  Arguments arguments(
      "status", kTargetUsage,
      std::string("Shows a run's progress, its failures, and why tasks wait.") + kTargetHelp);
  bool json = false;
  bool all = false;
  bool watching = false;
  arguments.flag("--json", json, "Print every selected task as JSON");
  arguments.flag("-a,--all", all, "List every task, also those no longer in the campaign");
  arguments.flag("-w,--watch", watching, "Keep it up to date until the run ends");
  Target target = parse_target(arguments, words);
  if (json && watching) throw UsageError("--json cannot go with --watch", "leave one of them out");

  const RunView::Query query{
      .selection = std::move(target.selection), .with_removed = all, .with_metrics = true};
  if (watching) return watch(target.folder, query);
  const auto view = open_view(target.folder);
  if (json) {
    print_status_json(*view, query);
  } else {
    Output output;
    output.write(status_page(*view, query).text);
    output.flush();
  }
  return Exit::kSuccess;
}

}  // namespace muster::cli

#include "cli/status.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/errors.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/run_status.h"
#include "cli/target.h"
#include "os/events.h"
#include "os/terminal.h"
#include "os/throttle.h"
#include "view/progress/dashboard.h"
#include "view/progress/task_list.h"
#include "view/text/output.h"

namespace muster::cli {
namespace {

using namespace std::chrono_literals;

// The run as it was at one moment, which can be drawn again at another size.
struct Frame {
  StatusPage page;
  Board board;
  bool can_change = false;
};

Frame take_frame(RunView& view, const RunView::Query& query, CardWatch& cards) {
  Frame frame{start_page(view, query, cards), Board(view.run().steps, view.run().experiment_params),
              view.runner().has_value()};
  view.select(query, [&](const TaskView& task) {
    const TaskRecord& record = task.record;
    const State state = record.progress.state;
    frame.page.add(task);
    frame.can_change |= is_active(state);
    const Board::Place place = frame.board.place_of(record.step, record.params, task.kind.metrics);
    frame.board.count(place, state, 1);
    if (is_active(state) && record.start) frame.board.set_running_since(place, record.start->at);
    if (record.metrics) frame.board.measure(place, record.metrics->found);
  });
  return frame;
}

// The text that draws `frame` over the previous frame, on the alternate screen.
std::string draw(const Frame& frame) {
  const Style style = Style::of(STDOUT_FILENO);
  std::string text = frame.page.dashboard().render(
      frame.board, os::terminal_size(STDOUT_FILENO).rows, {style.colour, style.width - 1});
  text.pop_back();  // The last line end would scroll a full screen.
  return "\x1b[?1049h\x1b[H" + replace_all(text, "\n", "\x1b[K\n") + "\x1b[J";
}

// `--watch` goes on until nothing runs any more. A terminal gets the dashboard, and a pipe gets the
// page again and again.
Exit watch_run(const RunFolder& folder, RunView::Query query) {
  const bool is_live = os::is_terminal(STDOUT_FILENO);
  os::Signals signals{SIGINT, SIGTERM, SIGWINCH};
  LiveMetrics metrics;
  query.live_metrics = &metrics;
  CardWatch cards;

  std::optional<Frame> frame;
  bool has_drawn = false;
  bool is_interrupted = false;
  for (os::Throttle looks(10, 1s); !is_interrupted;) {
    looks.run_if_due([&] { frame = take_frame(*open_view(folder, has_drawn), query, cards); });
    if (!frame || !frame->can_change) break;
    print_output(is_live ? draw(*frame) : frame->page.render() + "\n");
    has_drawn = true;

    os::Poller poller;
    poller.watch(signals.fd());
    poller.wake_at(looks.next());
    poller.wait();
    for (const int signal : signals.take()) is_interrupted |= signal != SIGWINCH;
  }
  if (is_live && has_drawn) print_output("\x1b[?1049l");
  if (frame) print_output(frame->page.render());
  return is_interrupted ? Exit::kInterrupted : Exit::kSuccess;
}

}  // namespace

void print_status_json(RunView& view, RunView::Query query) {
  query.detail = RunView::Detail::kCommand;
  query.with_metrics = true;
  Output output;
  JsonTaskList list(view.run().name, view.folder().path(), view.note(), output);
  view.select(query, [&](const TaskView& task) { list.add(task); });
  list.finish({}, view.studies(), view.workers());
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
  if (watching) return watch_run(target.folder, query);
  const auto view = open_view(target.folder);
  if (json) {
    print_status_json(*view, query);
    return Exit::kSuccess;
  }
  CardWatch cards;
  StatusPage page = start_page(*view, query, cards);
  const auto add = [&](const auto& tasks) { page.add(tasks); };
  std::ranges::for_each(view->summarise(query, add), add);
  return print_data(page.render());
}

}  // namespace muster::cli

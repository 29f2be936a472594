#include "cli/served_run.h"

#include "cli/run_content.h"
#include "engine/read/run_history.h"
#include "text/json.h"

namespace muster::cli {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostKeptReaders = 16;
constexpr Duration kTimeForLogs = 400ms;
constexpr Duration kTimeForFirstPage = 150ms;
constexpr Duration kTimeForCurves = 250ms;

uint64_t version_of_curves(const TaskRecord& task) {
  return Digester()
      .add(task.start ? task.start->at.time_since_epoch().count() : 0)
      .add(task.metrics ? task.metrics->specs : 0)
      .add(name_of(task.progress.state))
      .value();
}

}  // namespace

ServedRun::ServedRun(RunFolder folder, const ResultFlags& flags)
    : folder_(std::move(folder)), flags_(flags), metrics_(kMostKeptReaders) {}

bool ServedRun::is_due() const {
  return !page_ || (can_change_ ? busy_looks_ : idle_looks_).is_due() ||
         folder_.launched_ns() != launched_ns_;
}

const page::Page& ServedRun::page() {
  if (is_partial_ || is_due()) look(Look::kWhole);
  return page_.value();
}

const page::Page& ServedRun::first_page() {
  if (is_due()) look(Look::kQuick);
  return page_.value();
}

Duration ServedRun::pause() const {
  return is_partial_ ? 100ms : can_change_ ? busy_looks_.pause() : 2s;
}

void ServedRun::look(Look how) {
  look_began_ = os::now();
  const auto launched_ns = folder_.launched_ns();
  if (std::exchange(launched_ns_, launched_ns) != launched_ns) sections_.clear();
  const auto view = open_view(folder_, page_.has_value());
  metrics_.begin_look(look_began_ + kTimeForLogs);
  const RunView::Query query{.live_metrics = &metrics_};
  StatusPage status = start_page(*view, query, cards_);
  can_change_ = view->runner().has_value();

  const ResultOptions options = flags_.over(view->run());
  auto loader = std::make_unique<ResultLoader>();
  std::map<TaskId, ResultRow> tasks;
  std::map<TaskId, uint64_t> versions;
  page::RunContent content =
      content_of(*view, query, how == Look::kCheck ? options : options.as_defaults(), *loader,
                 [&](const TaskView& task, ResultRow& row) {
                   status.add(task);
                   can_change_ |= is_active(row.state);
                   versions[task.record.id] = version_of_curves(task.record);
                   ResultRow& kept = tasks[task.record.id];
                   kept.state = row.state;
                   kept.set(Results::kDir, task.dir);
                 });
  is_partial_ = metrics_.unread() > 0;
  content.live = {.activity = status.activity(),
                  .unread = metrics_.unread(),
                  .curve_versions = std::move(versions),
                  .slow_section = std::bind_front(&ServedRun::slow_section, this, how)};
  page_ = page::run_page(std::move(content));
  loader_ = std::move(loader);
  tasks_ = std::move(tasks);
  for (os::Throttle* looks : {&busy_looks_, &idle_looks_}) looks->spent(os::now() - look_began_);
}

std::string ServedRun::slow_section(Look how, std::string_view heading,
                                    const std::function<std::string()>& make) {
  if (how != Look::kWhole && os::now() > look_began_ + kTimeForFirstPage) {
    is_partial_ = true;
    return "";
  }
  KeptSection& section = sections_[std::string(heading)];
  if (!can_change_ || section.renewals.is_due())
    section.renewals.run([&] { section.html = make(); });
  return section.html;
}

std::string ServedRun::curves(const std::vector<TaskId>& tasks, const page::CurveWish& wish) {
  if (!loader_) look(Look::kQuick);
  const page::CurveReader read = page::kept_inside(folder_.path(), loader_->curve_reader());
  const Instant deadline = os::now() + kTimeForCurves;
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  for (const TaskId id : tasks) {
    const auto task = tasks_.find(id);
    const bool is_known = task != tasks_.end();
    page::write_curves(json.key(std::to_string(id)), is_known ? read(task->second) : page::Curves(),
                       is_known && has_succeeded(task->second.state), wish);
    if (os::now() > deadline) break;
  }
  json.end_object();
  return text;
}

std::string ServedRun::details(TaskId task) {
  RunView view(folder_);
  const Selection selection({.ids = {std::to_string(task)}});
  return page::task_details(read_history(view, {selection}), read_trace);
}

}  // namespace muster::cli

#include "engine/read/run_history.h"

#include "os/folder_entries.h"
#include "os/path.h"
#include "store/store_reader.h"

namespace muster {
namespace {

void copy_folder(const std::string& from, const std::string& to) {
  os::make_folders(to);
  for (const std::string& name : os::list_whole_folder(from)) {
    const std::string path = os::join_path(from, name);
    if (os::is_regular(path)) {
      os::copy_file(path, os::join_path(to, name));
    }
  }
}

void read_attempts(RunView& view, RunView::Query query, const RunHistory::Visit& visit,
                   const RunHistory::WantsCommand& wants_command) {
  StoreReader reader = StoreReader::open(view.folder());
  std::multimap<std::pair<TaskId, uint32_t>, Acceptance> acceptances;
  for (const Acceptance& one : reader.acceptances())
    acceptances.emplace(std::pair(one.task, one.serial), one);
  query.detail = wants_command ? RunView::Detail::kCommand : RunView::Detail::kAttempt;
  view.select(query, [&](const TaskView& task) {
    const TaskRecord& record = task.record;
    const Progress& progress = record.progress;
    if (progress.serial == 0) return;
    Attempt latest{record.id, record.step, label_of(record.step, record.params), task.dir};
    const bool with_command = wants_command && wants_command(record.id);
    std::vector<Attempt> attempts;
    const uint32_t earlier = progress.serial - (record.start ? 1 : 0);
    for (auto& [start, outcome] : reader.attempts_up_to(record.id, earlier)) {
      Attempt& attempt = attempts.emplace_back(latest);
      attempt.outcome = outcome.value_or(Outcome{.ending = Ending::kLost, .at = start.at});
      attempt.start = std::move(start);
    }
    if (record.start) {
      latest.start = *record.start;
      latest.start.origin = record.origin;
      latest.outcome = record.outcome;
      latest.is_latest = true;
      // A task that waits to run again has the command that it will run.
      if (with_command && record.command && progress.state != State::kPending)
        latest.take(*record.command);
      attempts.push_back(std::move(latest));
    }
    for (Attempt& attempt : attempts) {
      const uint32_t serial = attempt.start.serial;
      const int64_t later = int64_t{progress.serial} - serial;
      attempt.number = static_cast<int>(std::max<int64_t>(progress.attempts - later, 0));
      attempt.code = view.code_label(attempt.start.origin.code);
      for (auto [one, end] = acceptances.equal_range({record.id, serial}); one != end; ++one)
        attempt.acceptances.push_back(one->second);
      if (with_command && attempt.command.empty()) {
        if (const auto command = reader.earlier_command(record.id, serial)) attempt.take(*command);
      }
      visit(attempt);
    }
  });
}

}  // namespace

RunHistory read_history(RunView& view, RunView::Query query) {
  return {view.folder().path(), std::bind_front(read_attempts, std::ref(view), std::move(query))};
}

void copy_bookkeeping(const RunFolder& run, const RunFolder& copy) {
  copy.create();
  // Before the database, since a runner removes a journal once the database has its content.
  copy_folder(run.supervisors(), copy.supervisors());
  StoreReader::open(run).copy_to(copy.database());
  copy_folder(provenance_folder(run.path()), provenance_folder(copy.path()));
}

}  // namespace muster

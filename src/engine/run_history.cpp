#include "engine/run_history.h"

#include "os/path.h"
#include "store/columns.h"

namespace muster {
namespace {

class HistoryReader : private StoreReader {
 public:
  explicit HistoryReader(const RunFolder& folder)
      : StoreReader(StoreReader::open(folder)),
        has_commands_(database()
                          .query("SELECT 1 FROM sqlite_master WHERE name = 'earlier_commands'")
                          .next()) {}

  // Adds a copy of `task` for each of its attempts up to `last_serial`.
  void add_attempts(const Attempt& task, uint32_t last_serial, std::vector<Attempt>& attempts) {
    auto row = database().query(
        "SELECT serial, host, job, allocation, started, ended, ending, exit_code, usage, reason "
        "FROM attempts WHERE task = ? AND serial <= ? ORDER BY serial",
        task.task, last_serial);
    while (row.next()) {
      Attempt& attempt = attempts.emplace_back(task);
      attempt.start.serial = static_cast<uint32_t>(row.integer());
      attempt.start.host = row.text();
      attempt.start.job = row.text();
      attempt.start.allocation = columns::decode_allocation(row.text());
      attempt.start.at = Timestamp(Duration(row.integer()));
      const auto ended = row.optional_integer();
      Outcome& outcome = attempt.outcome.emplace();
      outcome.at = ended ? Timestamp(Duration(*ended)) : attempt.start.at;
      outcome.ending = parse_ending(row.text()).value_or(Ending::kLost);
      if (const auto code = row.optional_integer()) outcome.exit_code = static_cast<int>(*code);
      outcome.usage = columns::decode_usage(row.text());
      outcome.reason = row.text();
    }
  }

  // That of the attempt, if a later one has taken its place among the tasks' commands.
  std::optional<Command> earlier_command(const Attempt& attempt) {
    if (!has_commands_) return std::nullopt;
    auto row = database().query(
        "SELECT argv, env, cwd FROM earlier_commands WHERE task = ? AND serial = ?", attempt.task,
        attempt.start.serial);
    if (!row.next()) return std::nullopt;
    return Command{.argv = columns::decode_texts(row.text()),
                   .env = columns::decode_variables(row.text()),
                   .cwd = row.text()};
  }

  void copy_to(const std::string& path) {
    if (database().in_transaction()) database().run_script("COMMIT");
    database().run("VACUUM INTO ?", path);
  }

 private:
  bool has_commands_;
};

void copy_folder(const std::string& from, const std::string& to) {
  os::make_folders(to);
  for (const std::string& name : os::list_whole_folder(from)) {
    const std::string path = os::join_path(from, name);
    if (os::status_of(path).value_or(os::FileStatus()).is_regular) {
      os::copy_file(path, os::join_path(to, name));
    }
  }
}

}  // namespace

RunHistory read_history(RunView& view, RunView::Query query) {
  HistoryReader reader(view.folder());
  std::vector<Attempt> attempts;
  query.detail = RunView::Detail::kCommand;
  view.select(query, [&](const TaskView& task) {
    const TaskRecord& record = task.record;
    const Progress& progress = record.progress;
    if (progress.serial == 0) return;
    Attempt latest{record.id, record.step, label_of(record.step, record.params), task.dir};
    const size_t first = attempts.size();
    const uint32_t earlier = progress.serial - (record.start ? 1 : 0);
    if (earlier > 0) reader.add_attempts(latest, earlier, attempts);
    if (record.start) {
      latest.start = *record.start;
      latest.outcome = record.outcome;
      latest.is_latest = true;
      // A task that waits to run again has the command that it will run.
      if (record.command && progress.state != State::kPending) latest.take(*record.command);
      attempts.push_back(std::move(latest));
    }
    for (size_t i = first; i < attempts.size(); ++i) {
      const int64_t later = int64_t{progress.serial} - attempts[i].start.serial;
      attempts[i].number = static_cast<int>(std::max<int64_t>(progress.attempts - later, 0));
      if (!attempts[i].command.empty()) continue;
      if (const auto command = reader.earlier_command(attempts[i])) attempts[i].take(*command);
    }
  });
  return {view.folder().path(), std::move(attempts)};
}

void copy_bookkeeping(const RunFolder& run, const RunFolder& copy) {
  copy.create();
  // Before the database, since a runner removes a journal once the database has its content.
  copy_folder(run.supervisors(), copy.supervisors());
  HistoryReader(run).copy_to(copy.database());
  copy_folder(provenance_folder(run.path()), provenance_folder(copy.path()));
}

}  // namespace muster

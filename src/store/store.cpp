#include "store/store.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/secrets.h"
#include "os/file.h"
#include "os/path.h"
#include "probe/provenance/secrets.h"
#include "store/columns.h"
#include "store/schema.h"

namespace muster {
namespace {

using columns::encode;
using sqlite::Database;

Database open_for_writing(const RunFolder& folder, bool on_network) {
  if (on_network) {
    // A write-ahead log needs shared memory, and locks may be missing: the lease stands for them.
    Database database(folder.database(), Database::Access::kWrite, "vfs=unix-none");
    database.run_script("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = TRUNCATE");
    return database;
  }
  os::remove_file(folder.published_database());
  Database database(folder.database(), Database::Access::kWrite);
  database.keep_log_files();
  database.run_script("PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 0");
  return database;
}

Database open_or_replace(const RunFolder& folder, bool on_network) {
  try {
    Database database = open_for_writing(folder, on_network);
    if (auto check = database.query("PRAGMA quick_check(1)");
        !check.next() || check.text() != "ok") {
      throw sqlite::DamageError(fmt::format("'{}' is damaged", os::short_path(folder.database())));
    }
    // A damaged header can forbid writing.
    database.run_script("BEGIN IMMEDIATE; PRAGMA user_version = 0; ROLLBACK");
    return database;
  } catch (const sqlite::DamageError& error) {
    if (!os::exists(folder.history())) {
      throw FatalError(error.what(), kPastRepairHint);
    }
  }
  for (const std::string suffix : {"-shm", "-wal", "-journal", ""}) {
    const std::string path = folder.database() + suffix;
    if (os::exists(path)) os::rename_path(path, folder.database() + ".damaged" + suffix);
  }
  return open_for_writing(folder, on_network);
}

std::vector<std::string> masked(std::vector<std::string> texts) {
  for (std::string& text : texts) text = mask_secrets(std::move(text));
  return texts;
}

std::optional<int64_t> count_in(const auto& quantity) {
  if (!quantity) return std::nullopt;
  if constexpr (std::is_same_v<decltype(*quantity), const Bytes&>) {
    return quantity->count;
  } else {
    return quantity->count();
  }
}

}  // namespace

Store::Store(const RunFolder& folder, const RunLock& lock)
    : StoreReader(open_or_replace(folder, lock.is_on_network())),
      folder_(folder),
      lock_(lock),
      history_(catch_up()) {
  // Until there is a copy, readers would open the database itself.
  if (lock.is_on_network() && !os::exists(folder.published_database())) {
    commit();
    publish();
  }
}

HistoryWriter Store::catch_up() {
  database().run_script("PRAGMA synchronous = FULL");
  folder_.upgrade();
  changing().run_script(kSchema);
  changing().run_script(kLineageSchema);
  changing().run_script(kPickSchema);
  const int64_t held = commits();
  const HistoryExtent whole = replay_history(folder_, held, database());
  was_rebuilt_ = held == 0 && whole.commits > 0;
  if (whole.commits >= held) return {folder_, whole};

  // The database is ahead, so the history was damaged or lost, as it may be in a power cut.
  HistoryWriter history(folder_, {.size = 0, .commits = held});
  history.add_all_of(database());
  return history;
}

void Store::save_run(const RunRecord& run) {
  const auto save = [&](std::string_view key, const std::string& value) {
    change("INSERT OR REPLACE INTO run VALUES (?, ?)", key, value);
  };
  save("name", run.name);
  save("steps", encode(run.steps));
  save("experiment_params", encode(run.experiment_params));
  save("results", encode(run.results));
  save_search(run.search);
  save("cards", encode(run.cards));
  save("campaign_file", run.campaign_file);
  save("overrides", encode(masked(run.overrides)));
  save("format", run.format);
  save("format_options", encode(masked(run.format_options)));
  save("place", run.place);
  save("workers", encode(run.workers));
  save("own_files", encode(run.own_files));
  save("own_files_digest", run.own_files_digest);
  save("began", std::to_string(run.began.time_since_epoch().count()));
  save("home", run.home);
  save("made", encode(run.made));
  save("python", run.python);
  save("code", encode(run.code));
}

void Store::save_search(const std::vector<std::string>& rule) {
  change("INSERT OR REPLACE INTO run VALUES ('search', ?)", encode(rule));
}

void Store::save_unstored(int64_t tasks) {
  if (tasks == 0) return change("DELETE FROM run WHERE key = ?", std::string_view("unstored"));
  change("INSERT OR REPLACE INTO run VALUES ('unstored', ?)", tasks);
}

void Store::save_kind(const Kind& kind) {
  change("INSERT OR IGNORE INTO kinds VALUES (?, ?, ?, ?, ?)", kind.id,
         encode(Allocation{kind.request}), kind.retries, encode(kind.metrics),
         kind.saves.value_or(SaveProtocol()).grace.count());
}

void Store::save_waits(const std::map<uint64_t, std::string>& reasons_by_kind) {
  changing().run("DELETE FROM waits");
  for (const auto& [kind, reason] : reasons_by_kind) {
    changing().run("INSERT INTO waits VALUES (?, ?)", kind, reason);
  }
}

void Store::save_journal_offsets(const JournalOffsets& offsets) {
  changing().run("DELETE FROM journals");
  for (const auto& [name, offset] : offsets) {
    changing().run("INSERT INTO journals VALUES (?, ?)", name, offset);
  }
}

void Store::save_task(const Campaign& campaign, const Task& task, const std::string& reason) {
  const std::string& step = campaign.step_of(task).name;
  const Progress& progress = task.progress;
  const Params params = own_secrets().empty() ? task.params : task.params.with_texts(mask_secrets);
  change(
      "INSERT INTO tasks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 0, ?9, ?10, ?11, ?12, ?13, ?14, "
      "?15, ?16, ?17, '', '', NULL) ON CONFLICT (id) DO UPDATE SET params = ?3, "
      "packed_params = ?4, kind = ?7, fingerprint = ?8, removed = 0, "
      "reason = iif(?9 = 'pending', ?10, reason), state = ?9, "
      "redo = ?11, losses = ?12, failures = ?13, attempts = ?14, overflows = ?17",
      task.id, step, encode(params), sqlite::Blob{params.packed()},
      identity_of(step, task.params).hex(), task.folder, campaign.kind_of(task).id,
      task.fingerprint, name_of(progress.state), reason, progress.redo, progress.losses,
      progress.failures, progress.attempts, progress.serial, progress.fingerprint,
      progress.overflows);
}

void Store::save_checkpoint(const Campaign& campaign, const Checkpoint& checkpoint) {
  change("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
         campaign.tasks[checkpoint.writer].id, campaign.steps[checkpoint.follower].name,
         checkpoint.number, checkpoint.path, checkpoint.version, checkpoint.stamp.size,
         checkpoint.stamp.modified_ns, checkpoint.sample, encode(checkpoint.fate),
         checkpoint.is_kept);
}

void Store::save_command(TaskId task, const Command& command) {
  std::vector<std::string> argv = command.argv;
  for (std::string& argument : argv) argument = text_without_keys(std::move(argument));
  Variables env = command.env;
  for (auto& [name, value] : env)
    value = is_sure_secret_name(name) && value.find_first_of("/$") != 0 && value.size() > 5
                ? std::string(kHidden)
                : without_secrets(std::move(value));
  change("INSERT OR REPLACE INTO commands VALUES (?, ?, ?, ?)", task, encode(argv), encode(env),
         mask_secrets(command.cwd));
  if (command.picked == Params()) return;
  const Params picked = command.picked.with_texts(mask_secrets);
  change("INSERT OR REPLACE INTO picks VALUES (?, ?, ?)", task, encode(picked),
         sqlite::Blob{picked.packed()});
}

void Store::save_fingerprint(TaskId task, uint64_t fingerprint) {
  change("UPDATE tasks SET fingerprint = ? WHERE id = ?", fingerprint, task);
}

void Store::save_reason(TaskId task, const std::string& reason) {
  changing().run("UPDATE tasks SET reason = ? WHERE id = ?", reason, task);
}

void Store::mark_removed(TaskId task) { change("UPDATE tasks SET removed = 1 WHERE id = ?", task); }

void Store::save_event(const Event& event, const Progress& progress, const std::string& reason,
                       std::optional<Duration> duration, std::optional<uint64_t> no_metrics) {
  change(
      "UPDATE tasks SET state = ?, reason = ?, redo = ?, losses = ?, failures = ?, attempts = ?, "
      "serial = ?, ran_fingerprint = ?, overflows = ?, batch = iif(?, batch, ''), duration = ? "
      "WHERE id = ?",
      name_of(progress.state), mask_secrets(reason), progress.redo, progress.losses,
      progress.failures, progress.attempts, progress.serial, progress.fingerprint,
      progress.overflows, is_active(progress.state), count_in(duration), event.task);

  if (const auto* start = std::get_if<AttemptStarted>(&event.what)) {
    save_start(event.task, *start);
  } else if (const auto* queued = std::get_if<Queued>(&event.what)) {
    change("UPDATE tasks SET batch = ?, job = '' WHERE id = ?", queued->batch, event.task);
  } else if (const auto* end = std::get_if<AttemptEnded>(&event.what)) {
    const Outcome& outcome = end->outcome;
    change(
        "UPDATE attempts SET ended = ?, ending = ?, exit_code = ?, signal = ?, cpu_time = ?, "
        "peak_memory = ?, usage = ?, reason = ?, metrics_digest = ? WHERE task = ? AND serial = ?",
        outcome.at.time_since_epoch().count(), name_of(outcome.ending), outcome.exit_code,
        outcome.signal, count_in(outcome.cpu_time), count_in(outcome.peak_memory),
        encode(outcome.usage), mask_secrets(outcome.reason), no_metrics, event.task, end->serial);
    if (outcome.began) {
      change("UPDATE attempts SET started = ? WHERE task = ? AND serial = ?",
             outcome.began->time_since_epoch().count(), event.task, end->serial);
    }
    if (outcome.code != 0 || outcome.written != 0) {
      change(
          "UPDATE origins SET code = iif(?1, ?1, code), written = ?2 WHERE task = ?3 AND serial = "
          "?4",
          outcome.code, outcome.written, event.task, end->serial);
    }
  }
}

void Store::save_start(TaskId task, const AttemptStarted& start) {
  change(
      "INSERT OR REPLACE INTO attempts (task, serial, supervisor, host, job, allocation, started) "
      "VALUES (?, ?, ?, ?, ?, ?, ?)",
      task, start.serial, start.supervisor, start.host, start.job, encode(start.allocation),
      start.at.time_since_epoch().count());
  if (start.origin != Origin()) save_origin(task, start.serial, start.origin);
}

void Store::save_origin(TaskId task, uint32_t serial, const Origin& origin) {
  change("INSERT OR REPLACE INTO origins VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", task, serial,
         origin.code, origin.needs, origin.results, origin.stop_rule, origin.files, origin.written,
         origin.is_mixed);
}

void Store::save_staleness(TaskId task, uint32_t serial, const Staleness& staleness) {
  if (!staleness) return change("DELETE FROM stale WHERE task = ?", task);
  change("INSERT OR REPLACE INTO stale VALUES (?, ?, ?, ?)", task, serial,
         static_cast<int>(staleness.cause), staleness.reason);
}

void Store::save_acceptance(const Acceptance& acceptance, uint64_t fingerprint) {
  change("INSERT OR REPLACE INTO accepted VALUES (?, ?, ?, ?, ?, ?)", acceptance.task,
         acceptance.serial, acceptance.at.time_since_epoch().count(), acceptance.user,
         acceptance.change, acceptance.note);
  change("UPDATE tasks SET fingerprint = ?1, ran_fingerprint = ?1 WHERE id = ?2", fingerprint,
         acceptance.task);
}

void Store::save_job(TaskId task, const std::string& job, const std::string& reason) {
  changing().run("UPDATE tasks SET job = ?, reason = ? WHERE id = ?", job, reason, task);
}

void Store::save_metrics(TaskId task, uint32_t serial, const MetricValues& metrics) {
  change(
      "UPDATE attempts SET metrics_digest = ?, metrics = ?, metric_problems = ? "
      "WHERE task = ? AND serial = ?",
      metrics.specs, encode(metrics.found), encode(masked(metrics.problems)), task, serial);
}

void Store::commit() {
  if (!has_changes()) return;
  lock_.confirm();
  database().run("INSERT OR REPLACE INTO run VALUES ('commits', ?)", history_.end_transaction());
  database().run("COMMIT");
  is_unpublished_ = lock_.is_on_network();
}

void Store::publish() {
  commit();
  if (!is_unpublished_) return;
  const std::string draft = folder_.published_database() + ".tmp";
  os::remove_file(draft);
  database().run("VACUUM INTO ?", draft);
  if (::fsync(os::open_file(draft, O_RDWR).get()) != 0) os::throw_errno("write", draft);
  os::rename_path(draft, folder_.published_database());
  is_unpublished_ = false;
}

Database& Store::changing() {
  // Even a change that is never committed writes to the rollback journal, which a runner that has
  // taken over now uses.
  lock_.confirm_lease();
  if (!database().in_transaction()) {
    lock_.confirm();
    database().run("BEGIN IMMEDIATE");
  }
  return database();
}

}  // namespace muster

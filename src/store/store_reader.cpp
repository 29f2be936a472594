#include "store/store_reader.h"

#include <algorithm>

#include "base/errors.h"
#include "base/strings.h"
#include "os/file.h"
#include "store/columns.h"
#include "store/history.h"
#include "store/schema.h"

namespace muster {
namespace {

using sqlite::Database;

#define MUSTER_ORIGIN_COLUMNS "code, needs, results, stop_rule, files, written, mixed"

#define MUSTER_SELECT_TASKS                                                                     \
  "SELECT id, step, packed_params, first_key, folder, kind, fingerprint, removed, state, "      \
  "reason, redo, losses, failures, attempts, tasks.serial, ran_fingerprint, overflows, batch, " \
  "job, " MUSTER_ORIGIN_COLUMNS                                                                 \
  ", cause, why FROM tasks "                                                                    \
  "LEFT JOIN origins ON origins.task = id AND origins.serial = tasks.serial AND attempts > 0 "  \
  "LEFT JOIN stale ON stale.task = id AND stale.serial = tasks.serial "

Origin read_origin(sqlite::Query& row) {
  const auto digest = [&] { return static_cast<uint64_t>(row.integer()); };
  return {digest(), digest(), digest(), digest(), row.text(), digest(), row.integer() != 0};
}

TaskRecord read_task(sqlite::Query& row) {
  TaskRecord task;
  task.id = static_cast<TaskId>(row.integer());
  task.step = row.text();
  task.params = Params(row.text());
  task.first_key = Key::from_hex(row.text());
  task.folder = row.text();
  task.kind = row.integer();
  task.fingerprint = row.integer();
  task.removed = row.integer() != 0;
  task.progress.state = parse_state(row.text()).value_or(State::kPending);
  task.reason = row.text();
  task.progress.take_reason(task.reason);
  task.progress.redo = row.integer() != 0;
  task.progress.losses = static_cast<uint8_t>(row.integer());
  task.progress.failures = static_cast<uint32_t>(row.integer());
  task.progress.attempts = static_cast<uint32_t>(row.integer());
  task.progress.serial = static_cast<uint32_t>(row.integer());
  task.progress.fingerprint = row.integer();
  task.progress.overflows = static_cast<uint8_t>(row.integer());
  task.batch = row.text();
  task.job = row.text();
  task.origin = read_origin(row);
  task.staleness = {static_cast<Staleness::Cause>(row.integer()), row.text()};
  return task;
}

#define MUSTER_ATTEMPT_COLUMNS                                                             \
  "serial, supervisor, host, job, allocation, started, ended, ending, exit_code, signal, " \
  "cpu_time, peak_memory, usage, reason"

// Reads all of MUSTER_ATTEMPT_COLUMNS only if the attempt has ended.
StoreReader::StoredAttempt read_attempt(sqlite::Query& row) {
  AttemptStarted start;
  start.serial = static_cast<uint32_t>(row.integer());
  start.supervisor = row.text();
  start.host = row.text();
  start.job = row.text();
  start.allocation = columns::decode_allocation(row.text());
  start.at = Timestamp(Duration(row.integer()));

  const auto ended = row.optional_integer();
  if (!ended) return {std::move(start)};
  Outcome outcome{.at = Timestamp(Duration(*ended))};
  outcome.ending = parse_ending(row.text()).value_or(Ending::kExited);
  if (const auto code = row.optional_integer()) outcome.exit_code = static_cast<int>(*code);
  outcome.signal = static_cast<int>(row.integer());
  if (const auto time = row.optional_integer()) outcome.cpu_time = Duration(*time);
  if (const auto peak = row.optional_integer()) outcome.peak_memory = Bytes{*peak};
  outcome.usage = columns::decode_usage(row.text());
  outcome.reason = row.text();
  return {std::move(start), std::move(outcome)};
}

// Most tasks of a step have the same variables.
const Variables& variables_in(std::string_view json) {
  thread_local std::pair<std::string, Variables> latest;
  if (latest.first != json) latest = {std::string(json), columns::decode_variables(json)};
  return latest.second;
}

std::optional<Command> read_command(sqlite::Query& row) {
  if (!row.next()) return std::nullopt;
  return Command{.argv = columns::decode_texts(row.text()),
                 .env = variables_in(row.view()),
                 .cwd = row.text()};
}

// Replays the history into a database in memory. Empty for a run that is still being created.
Database rebuilt_database(const RunFolder& folder) {
  Database database(":memory:", Database::Access::kWrite);
  database.run_script(kSchema);
  database.run_script(kLineageSchema);
  database.run_script(kPickSchema);
  const HistoryExtent replayed = replay_history(folder, 0, database);
  database.run("INSERT OR REPLACE INTO run VALUES ('commits', ?)", replayed.commits);
  return database;
}

// Begins the transaction that all later reads share.
Database pinned(const RunFolder& folder, Database database) {
  database.run_script("PRAGMA temp_store = MEMORY; BEGIN");
  const auto has_table = [&](std::string_view name) {
    return database.query("SELECT 1 FROM sqlite_master WHERE name = ?", name).next();
  };
  if (!has_table("journals")) return rebuilt_database(folder);
  for (const auto& [table, schema] :
       {std::pair{"origins", kLineageSchema}, {"picks", kPickSchema}}) {
    if (!has_table(table))
      database.run_script(replace_all(schema, "CREATE TABLE", "CREATE TEMP TABLE").c_str());
  }
  return database;
}

Database open_database(const RunFolder& folder) {
  // Read in one go, since on NFS a file vanishes under its readers when the next one replaces it.
  for (int tries = 0; tries < 5 && os::exists(folder.published_database()); ++tries) {
    if (const auto bytes = os::read_file(folder.published_database())) {
      return pinned(folder, Database::from_bytes(folder.published_database(), *bytes));
    }
  }
  if (!os::exists(folder.database())) return rebuilt_database(folder);
  // The first way writes nothing at all. The second is for a log whose index is missing, and the
  // last for a folder in which that index cannot be made.
  for (const char* options : {"readonly_shm=1", ""}) {
    try {
      return pinned(folder, Database(folder.database(), Database::Access::kRead, options));
    } catch (const FatalError&) {
      continue;
    }
  }
  return pinned(folder, Database(folder.database(), Database::Access::kRead, "immutable=1"));
}

}  // namespace

StoreReader StoreReader::open(const RunFolder& folder) {
  folder.check_format();
  try {
    const int64_t settled = settled_commits(folder);  // First, since a runner may raise it.
    StoreReader reader(open_database(folder));
    if (reader.commits() >= settled) return reader;
  } catch (const sqlite::DamageError&) {
    if (!os::exists(folder.history())) throw;
  }
  return StoreReader(rebuilt_database(folder));
}

RunRecord StoreReader::run() {
  std::map<std::string, std::string> values;
  for (auto row = database_.query("SELECT key, value FROM run"); row.next();) {
    std::string& value = values[row.text()];
    value = row.text();
  }
  return {.name = values["name"],
          .steps = columns::decode_texts(values["steps"]),
          .experiment_params = columns::decode_texts(values["experiment_params"]),
          .results = columns::decode_texts(values["results"]),
          .search = columns::decode_texts(values["search"]),
          .cards = columns::decode_texts(values["cards"]),
          .campaign_file = values["campaign_file"],
          .overrides = columns::decode_texts(values["overrides"]),
          .format = values["format"],
          .format_options = columns::decode_texts(values["format_options"]),
          .place = values["place"],
          .workers = columns::decode_texts(values["workers"]),
          .own_files = columns::decode_texts(values["own_files"]),
          .own_files_digest = values["own_files_digest"],
          .began = Timestamp(Duration(parse_integer(values["began"]).value_or(0))),
          .home = values["home"],
          .python = values["python"],
          .code = columns::decode_texts(values["code"]),
          .made = columns::decode_texts(values["made"])};
}

KindRecords StoreReader::kinds() {
  KindRecords kinds;
  auto row = database_.query(
      "SELECT id, request, retries, metrics, reason, time_to_save "
      "FROM kinds LEFT JOIN waits ON kind = id");
  while (row.next()) {
    KindRecord& kind = kinds[row.integer()];
    kind.request = columns::decode_allocation(row.text()).request;
    kind.retries = static_cast<int>(row.integer());
    kind.metrics = columns::decode_metric_specs(row.text());
    kind.waits_for = row.text();
    kind.time_to_save = Duration(row.integer());
  }
  return kinds;
}

CheckpointRecords StoreReader::checkpoints() {
  CheckpointRecords all;
  auto row = database_.query(
      "SELECT writer, follower, number, path, version, size, modified_ns, sample, fate, kept "
      "FROM checkpoints ORDER BY writer, follower, number");
  while (row.next()) {
    const auto writer = static_cast<TaskId>(row.integer());
    std::vector<CheckpointRecord>& records = all[{writer, row.text()}];
    records.push_back({.number = static_cast<uint32_t>(row.integer()),
                       .path = row.text(),
                       .version = static_cast<uint32_t>(row.integer()),
                       .stamp = {row.integer(), row.integer()},
                       .sample = static_cast<uint64_t>(row.integer()),
                       .fate = columns::decode_fate(row.text()),
                       .is_kept = row.integer() != 0});
  }
  return all;
}

std::map<TaskId, Params> StoreReader::picks() {
  std::map<TaskId, Params> all;
  for (auto row = database_.query("SELECT task, packed_params FROM picks"); row.next();) {
    Params& picked = all[static_cast<TaskId>(row.integer())];
    picked = Params(row.text());
  }
  return all;
}

TaskId StoreReader::last_id() {
  auto row = database_.query("SELECT max(id) FROM tasks");
  return row.next() ? static_cast<TaskId>(row.integer()) : 0;
}

JournalOffsets StoreReader::journal_offsets() {
  JournalOffsets offsets;
  for (auto row = database_.query("SELECT name, offset FROM journals"); row.next();) {
    int64_t& offset = offsets[row.text()];
    offset = row.integer();
  }
  return offsets;
}

void StoreReader::for_each_task(Detail detail, const std::function<void(TaskRecord&)>& visit) {
  unwritten_.clear();
  for (auto row = database_.query(MUSTER_SELECT_TASKS "ORDER BY id"); row.next();) {
    TaskRecord task = read_task(row);
    keep_only_true_outputs(task);
    if (detail >= Detail::kAttempt) add_attempt(task);
    if (detail >= Detail::kCommand) add_command(task);
    visit(task);
  }
}

std::vector<TaskTally> StoreReader::tally_tasks(const std::function<bool(TaskId)>& is_special,
                                                const std::function<void(TaskRecord&)>& visit) {
  constexpr int kFirstFew = 100;
  constexpr size_t kMostTallies = 64;
  std::vector<TaskTally> tallies;
  // The last column is the duration of a plain success, -1 for an untouched task, and else null.
  auto row = database_.query(
      "SELECT id, kind, reason, CASE WHEN removed THEN NULL "
      "WHEN state = 'done' AND fingerprint = ran_fingerprint AND reason = '' THEN max(duration, 0) "
      "WHEN state = 'pending' AND attempts = 0 THEN -1 END FROM tasks ORDER BY id");
  for (int64_t seen = 0; row.next();) {
    const auto id = static_cast<TaskId>(row.integer());
    const auto kind = static_cast<uint64_t>(row.integer());
    const std::string_view reason = row.view();
    const auto duration = row.optional_integer();
    const State state = duration < 0 ? State::kPending : State::kDone;
    if (duration) ++seen;
    const bool is_plain = duration && seen > kFirstFew && !is_special(id);
    auto tally = std::ranges::find_if(tallies, [&](const TaskTally& other) {
      return other.kind == kind && other.state == state && other.reason == reason;
    });
    if (!is_plain || tally == tallies.end()) {
      TaskRecord record = task(id).value_or(TaskRecord());
      if (is_plain && tallies.size() < kMostTallies)
        tallies.push_back({record.step, kind, state, std::string(reason)});
      visit(record);
    } else {
      tally->count += 1;
      tally->time += Duration(std::max<int64_t>(*duration, 0));
    }
  }
  std::erase_if(tallies, [](const TaskTally& tally) { return tally.count == 0; });
  return tallies;
}

int64_t StoreReader::unstored_tasks() {
  auto row = database_.query("SELECT value FROM run WHERE key = 'unstored'");
  return row.next() ? row.integer() : 0;
}

int64_t StoreReader::commits() {
  auto row = database_.query("SELECT value FROM run WHERE key = 'commits'");
  return row.next() ? row.integer() : 0;
}

std::optional<TaskRecord> StoreReader::task(TaskId id) {
  auto row = database_.query(MUSTER_SELECT_TASKS "WHERE id = ?", id);
  if (!row.next()) return std::nullopt;
  TaskRecord task = read_task(row);
  keep_only_true_outputs(task);
  add_attempt(task);
  return task;
}

std::vector<TaskId> StoreReader::active_tasks() {
  std::vector<TaskId> ids;
  auto row = database_.query("SELECT id FROM tasks WHERE state IN ('queued', 'running')");
  while (row.next()) ids.push_back(static_cast<TaskId>(row.integer()));
  return ids;
}

std::vector<StoreReader::StoredAttempt> StoreReader::attempts_up_to(TaskId id,
                                                                    uint32_t last_serial) {
  std::vector<StoredAttempt> attempts;
  if (last_serial == 0) return attempts;
  auto row = database_.query("SELECT " MUSTER_ATTEMPT_COLUMNS
                             " FROM attempts WHERE task = ? AND serial <= ? ORDER BY serial",
                             id, last_serial);
  while (row.next()) attempts.push_back(read_attempt(row));
  for (StoredAttempt& attempt : attempts) {
    auto origin = database_.query("SELECT " MUSTER_ORIGIN_COLUMNS
                                  " FROM origins WHERE task = ? AND serial = ?",
                                  id, attempt.start.serial);
    if (origin.next()) attempt.start.origin = read_origin(origin);
  }
  return attempts;
}

bool StoreReader::may_have_stale_tasks(const std::function<bool(const Origin&)>& is_stale) {
  if (database_
          .query(
              "SELECT 1 FROM stale CROSS JOIN tasks ON task = id AND stale.serial = tasks.serial "
              "WHERE NOT removed")
          .next()) {
    return true;
  }
  const auto finds_one = [&](const char* sql) {
    for (auto row = database_.query(sql); row.next();) {
      if (is_stale(read_origin(row))) return true;
    }
    return false;
  };
  // The first query includes attempts that have been replaced, but is much quicker.
  return finds_one(
             "SELECT DISTINCT 0, 0, 0, 0, files, written, mixed FROM origins "
             "WHERE files != '' OR mixed") &&
         finds_one(
             "SELECT DISTINCT 0, 0, 0, 0, files, written, mixed FROM origins CROSS JOIN tasks "
             "ON task = id AND origins.serial = tasks.serial WHERE NOT removed");
}

std::vector<uint64_t> StoreReader::code_versions() {
  std::vector<uint64_t> versions;
  auto row = database_.query("SELECT DISTINCT code FROM origins WHERE code != 0");
  while (row.next()) versions.push_back(row.integer());
  return versions;
}

std::vector<Acceptance> StoreReader::acceptances() {
  std::vector<Acceptance> all;
  auto row =
      database_.query("SELECT task, serial, at, user, change, note FROM accepted ORDER BY at");
  while (row.next()) {
    all.push_back({static_cast<TaskId>(row.integer()), static_cast<uint32_t>(row.integer()),
                   Timestamp(Duration(row.integer())), row.text(), row.text(), row.text()});
  }
  return all;
}

Timestamp StoreReader::last_end() {
  auto row = database_.query("SELECT max(ended) FROM attempts");
  return Timestamp(Duration(row.next() ? row.integer() : 0));
}

std::optional<Command> StoreReader::earlier_command(TaskId id, uint32_t serial) {
  auto row = database_.query(
      "SELECT argv, env, cwd FROM earlier_commands WHERE task = ? AND serial = ?", id, serial);
  return read_command(row);
}

void StoreReader::copy_to(const std::string& path) {
  if (database_.in_transaction()) database_.run_script("COMMIT");
  database_.run("VACUUM INTO ?", path);
}

void StoreReader::for_each_metrics_digest(
    const std::function<void(TaskId, std::optional<uint64_t>)>& visit) {
  auto row = database_.query(
      "SELECT id, metrics_digest FROM tasks JOIN attempts ON task = id AND attempts.serial = "
      "tasks.serial WHERE ended IS NOT NULL AND attempts > 0");
  while (row.next()) {
    const auto id = static_cast<TaskId>(row.integer());
    const auto digest = row.optional_integer();
    visit(id, digest ? std::optional(present_form_of(*digest)) : std::nullopt);
  }
}

void StoreReader::for_recent_successes(const VisitSuccess& visit) {
  auto row = database_.query(
      "SELECT * FROM (SELECT step, packed_params, ended - started, ended FROM attempts JOIN tasks "
      "ON task "
      "= id WHERE exit_code = 0 AND ending = 'exited' ORDER BY ended DESC LIMIT 4096) ORDER BY "
      "ended");
  while (row.next()) {
    const std::string step = row.text();
    const Params params(row.text());
    visit(step, params, Duration(row.integer()));
  }
}

void StoreReader::add_attempt(TaskRecord& task) {
  if (task.progress.attempts == 0) return;
  auto row = database_.query(
      "SELECT " MUSTER_ATTEMPT_COLUMNS
      ", metrics_digest, metrics, metric_problems FROM attempts WHERE task = ? AND serial = ?",
      task.id, task.progress.serial);
  if (!row.next()) return;

  auto [start, outcome] = read_attempt(row);
  start.fingerprint = task.progress.fingerprint;
  start.origin = task.origin;
  if (task.progress.state != State::kQueued) task.job = start.job;
  task.start = std::move(start);
  task.outcome = std::move(outcome);
  if (!task.outcome) return;

  if (const auto specs = row.optional_integer()) {
    task.metrics = {.found = columns::decode_metric_values(row.text()),
                    .problems = columns::decode_texts(row.text()),
                    .specs = present_form_of(*specs)};
  }
}

// A file that the step's other tasks leave alone is no output: it was edited while `task` ran.
void StoreReader::keep_only_true_outputs(TaskRecord& task) {
  if (task.origin.written == 0) return;
  const auto [unwritten, is_new] = unwritten_.try_emplace(task.step);
  if (is_new) {
    auto row = database_.query(
        "SELECT DISTINCT 0, 0, 0, 0, files, written, 0 FROM origins JOIN tasks ON task = id "
        "AND origins.serial = tasks.serial WHERE step = ? AND state = 'done'",
        task.step);
    while (row.next()) unwritten->second.merge(read_origin(row).inputs());
  }
  uint64_t bit = 1;
  for (const auto& [path, digest] : decode_listing(task.origin.files)) {
    if (unwritten->second.contains(path)) task.origin.written &= ~bit;
    bit <<= 1;
  }
}

uint64_t StoreReader::present_form_of(uint64_t metrics_digest) {
  if (!metrics_digests_) {
    metrics_digests_.emplace();
    auto row = database_.query(R"(SELECT metrics FROM kinds WHERE metrics LIKE '%"goal":"max"%')");
    while (row.next()) metrics_digests_->insert(columns::digests_of_metric_specs(row.text()));
  }
  const auto found = metrics_digests_->find(metrics_digest);
  return found != metrics_digests_->end() ? found->second : metrics_digest;
}

void StoreReader::add_command(TaskRecord& task) {
  auto row = database_.query("SELECT argv, env, cwd FROM commands WHERE task = ?", task.id);
  task.command = read_command(row);
}

}  // namespace muster

// Reads a run's database.
#pragma once

#include <functional>
#include <optional>

#include "model/task_record.h"
#include "os/sqlite/sqlite.h"
#include "store/run_folder.h"

namespace muster {

class StoreReader {
 public:
  // The reader sees the run as it is at this moment, and changes no file. Works on a full disk and
  // in a read-only folder. A run that is still being created reads as empty.
  static StoreReader open(const RunFolder& folder);

  RunRecord run();
  KindRecords kinds();
  CheckpointRecords checkpoints();
  JournalOffsets journal_offsets();
  std::map<TaskId, Params> picks();  // As in Command, for each task's latest.
  TaskId last_id();

  enum class Detail {
    kProgress,  // Without the latest attempt and the command.
    kAttempt,
    kCommand,
  };

  // Visits the tasks in the order of their ids.
  void for_each_task(Detail detail, const std::function<void(TaskRecord&)>& visit);
  std::optional<TaskRecord> task(TaskId id);  // With its latest attempt.
  std::vector<TaskId> active_tasks();

  // Like for_each_task() with kAttempt, and many times faster. Beyond the first few, tasks that are
  // done or have never started are only counted, unless `is_special` holds for them.
  std::vector<TaskTally> tally_tasks(const std::function<bool(TaskId)>& is_special,
                                     const std::function<void(TaskRecord&)>& visit);

  struct StoredAttempt {
    AttemptStarted start;
    std::optional<Outcome> outcome;
  };
  std::vector<StoredAttempt> attempts_up_to(TaskId id, uint32_t last_serial);  // In order.
  // The command of attempt `serial`, if a later command has since replaced it as the task's.
  std::optional<Command> earlier_command(TaskId id, uint32_t serial);

  // Whether a task was found stale, or has an origin for which `is_stale` holds.
  bool may_have_stale_tasks(const std::function<bool(const Origin&)>& is_stale);
  std::vector<uint64_t> code_versions();  // Every version that an attempt has run.
  std::vector<Acceptance> acceptances();  // Oldest first.
  Timestamp last_end();                   // When the last attempt ended.

  // Visits each task whose latest attempt has ended, with its metric specs' digest, if any.
  void for_each_metrics_digest(const std::function<void(TaskId, std::optional<uint64_t>)>& visit);
  int64_t unstored_tasks();  // Of the last launch, which stores very many as it goes on.
  // The last few thousand attempts that succeeded, also of tasks that are to run again.
  using VisitSuccess = std::function<void(const std::string& step, const Params&, Duration time)>;
  void for_recent_successes(const VisitSuccess& visit);

  // Writes the database to a new file. Later reads may see a later moment.
  void copy_to(const std::string& path);

 protected:
  explicit StoreReader(sqlite::Database database) : database_(std::move(database)) {}

  sqlite::Database& database() { return database_; }
  int64_t commits();  // The number of the last transaction that the database holds.

 private:
  void add_attempt(TaskRecord& task);
  void add_command(TaskRecord& task);
  void keep_only_true_outputs(TaskRecord& task);
  uint64_t present_form_of(uint64_t metrics_digest);

  sqlite::Database database_;
  std::map<std::string, Listing> unwritten_;  // By step: named files that some success left alone.
  std::optional<std::map<uint64_t, uint64_t>> metrics_digests_;  // Format 1's, mapped to today's.
};

}  // namespace muster

// Writes a run's database. Only the holder of the run's lock may have a Store.
// Changes gather in one transaction until commit(), which stores all of them or none. After any
// exception the store must not be used again: the journals hold what it has lost.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "model/campaign.h"
#include "store/history.h"
#include "store/run_lock.h"
#include "store/store_reader.h"

namespace muster {

class Store : public StoreReader {
 public:
  // `folder` and `lock` must outlive the store. A database that is damaged or missing is rebuilt.
  Store(const RunFolder& folder, const RunLock& lock);

  bool was_rebuilt() const { return was_rebuilt_; }

  void save_run(const RunRecord& run);
  void save_search(const std::vector<std::string>& rule);  // That part of the run alone.
  void save_unstored(int64_t tasks);
  void save_kind(const Kind& kind);
  void save_waits(const std::map<uint64_t, std::string>& reasons_by_kind);
  void save_journal_offsets(const JournalOffsets& offsets);

  // Adds the task, or updates it. A stored task keeps its first key, and its reason unless it is
  // pending.
  void save_task(const Campaign& campaign, const Task& task, const std::string& reason);
  void save_checkpoint(const Campaign& campaign, const Checkpoint& checkpoint);
  void save_command(TaskId task, const Command& command);
  void save_fingerprint(TaskId task, uint64_t fingerprint);
  void save_reason(TaskId task, const std::string& reason);
  void mark_removed(TaskId task);

  // `event` has brought its task to `progress`. An attempt that ends with `no_metrics` has none by
  // the specs of that digest, which spares it a save_metrics().
  void save_event(const Event& event, const Progress& progress, const std::string& reason,
                  std::optional<Duration> duration,
                  std::optional<uint64_t> no_metrics = std::nullopt);
  void save_start(TaskId task, const AttemptStarted& start);  // Replaces any stored start.
  void save_origin(TaskId task, uint32_t serial, const Origin& origin);
  // An empty `staleness` clears the stored one.
  void save_staleness(TaskId task, uint32_t serial, const Staleness& staleness);
  // Records `acceptance`, and makes `fingerprint` the one that the task has run, and would run.
  void save_acceptance(const Acceptance& acceptance, uint64_t fingerprint);
  void save_job(TaskId task, const std::string& job, const std::string& reason);
  void save_metrics(TaskId task, uint32_t serial, const MetricValues& metrics);

  bool has_changes() { return database().in_transaction(); }

  // Once this returns, the changes survive a power cut.
  void commit();

  // Call after commit(), and before the supervisors' journals are removed.
  void settle() { history_.settle(); }

  // On a network file system readers see a copy of the database. Commits, and renews that copy.
  void publish();
  bool needs_publishing() const { return is_unpublished_; }

 private:
  HistoryWriter catch_up();
  // Opens a transaction. Changes made directly on the result are not in the history.
  sqlite::Database& changing();

  template <typename... Values>
  void change(const char* sql, const Values&... values) {
    changing().run(sql, values...);
    history_.add(sql, std::array{sqlite::tag(values)...});
  }

  const RunFolder& folder_;
  const RunLock& lock_;
  bool is_unpublished_ = false;
  bool was_rebuilt_ = false;
  HistoryWriter history_;
};

}  // namespace muster

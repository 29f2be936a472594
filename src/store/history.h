// The runner's own journal: every change to the database, as text from which it can be rebuilt.
// Transactions are numbered. Each is written here before the database commits it, and the database
// notes the last that it holds. So a database that is behind, or empty, is brought up to date in
// the same way.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/digest.h"
#include "os/file.h"
#include "os/sqlite/sqlite.h"
#include "store/run_folder.h"

namespace muster {

inline constexpr const char* kPastRepairHint =
    "the tasks' folders are untouched; --new starts a fresh run beside this one";

// Takes one more of a transaction's lines into its checksum.
inline uint64_t extend_checksum(uint64_t checksum, std::string_view line) {
  return checksum * 31 + digest(line);
}

// The start of a history, as far as it is whole.
struct HistoryExtent {
  int64_t size = 0;
  int64_t commits = 0;  // The number of the last whole transaction.
};

// Applies the transactions after number `held`. Throws FatalError if a known transaction is in
// neither the database nor the history, or if a statement does more than change rows.
HistoryExtent replay_history(const RunFolder& folder, int64_t held, sqlite::Database& database);

// The last transaction whose loss would lose work, since the supervisors' journals are gone.
int64_t settled_commits(const RunFolder& folder);

class HistoryWriter {
 public:
  // Whatever the file holds beyond `kept` is dropped.
  HistoryWriter(const RunFolder& folder, HistoryExtent kept);

  // A repeated statement is recognised by the address of `sql`.
  void add(const char* sql, std::span<const sqlite::Tagged> values);
  void add_all_of(sqlite::Database& database);

  int64_t end_transaction();  // Gives the transaction's number.
  // Syncs, and raises settled_commits(). The database must have committed.
  void settle();

 private:
  void add_line(const std::string& line);
  void flush();

  std::string path_;
  std::string settled_path_;
  os::Fd file_;
  int64_t commits_;
  std::string unwritten_;
  std::vector<const char*> statements_;  // The present transaction's statements.
  uint64_t checksum_ = 0;
};

}  // namespace muster

// The runner's own journal: every change to the database, as text, from which that can be rebuilt.
//
// A transaction is written here before the database commits it, and the database notes how much of
// this file it holds. So a database that is behind, or empty, is brought up to date in the same
// way.
#pragma once

#include <string>
#include <vector>

#include "base/digest.h"
#include "os/file.h"
#include "store/sqlite.h"

namespace muster {

// Applies the whole transactions from `offset` on, and gives the offset of their end. Throws
// FatalError if one in the middle is damaged.
int64_t replay_history(const std::string& path, int64_t offset, sqlite::Database& database);

class HistoryWriter {
 public:
  // Whatever the file holds beyond `size` is dropped.
  HistoryWriter(std::string path, int64_t size);

  // `sql` is known again by its address.
  void add(const char* sql, const std::vector<sqlite::Tagged>& values);
  void add_all_of(sqlite::Database& database);

  int64_t end_transaction();  // Gives the size of the file.
  void sync();

 private:
  void add_line(const std::string& line);
  void flush();

  std::string path_;
  os::Fd file_;
  int64_t size_;
  std::string unwritten_;
  std::vector<const char*> statements_;  // Of this transaction.
  uint64_t checksum_ = 0;
};

}  // namespace muster

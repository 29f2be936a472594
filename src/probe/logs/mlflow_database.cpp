#include "probe/logs/mlflow_database.h"

#include <cfloat>
#include <cmath>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/file.h"
#include "os/sqlite/sqlite.h"

namespace muster::logs {
namespace {

constexpr size_t kBytesPerRow = 100;
constexpr int64_t kRowsAtOnce = 10'000;  // MLflow cannot write while they are read.

sqlite::Database open_for_reading(const std::string& path, Duration patience) {
  sqlite::Database database(path, sqlite::Database::Access::kRead);
  database.run_script(fmt::format("PRAGMA busy_timeout = {}; PRAGMA trusted_schema = OFF",
                                  patience / std::chrono::milliseconds(1))
                          .c_str());
  return database;
}

}  // namespace

bool MlflowDatabase::is_mlflows() const {
  const std::string head = os::read_file(path_, 1 << 20).value_or("");
  return head.starts_with("SQLite format 3") && head.find("run_uuid") != kNowhere;
}

std::vector<MlflowDatabase::Run> MlflowDatabase::runs(const std::string& dir) const {
  std::vector<Run> found;
  sqlite::Database database = open_for_reading(path_, patience_);
  auto row = database.query(
      "SELECT run_uuid, folder.value, attempt.value FROM runs "
      "LEFT JOIN (SELECT run_uuid, value FROM tags WHERE key = ?1) AS folder USING (run_uuid) "
      "LEFT JOIN (SELECT run_uuid, value FROM tags WHERE key = ?2) AS attempt USING (run_uuid) "
      "WHERE ?3 = '' OR folder.value = ?3 ORDER BY start_time, run_uuid",
      kFolderTag, kAttemptTag, dir);
  while (row.next()) found.push_back({row.text(), row.text(), static_cast<int>(row.integer())});
  return found;
}

bool MlflowDatabase::read(const std::string& run, Timestamp since, int64_t& last_row,
                          size_t& budget, ScalarSink& sink) const {
  using std::chrono::milliseconds;
  sqlite::Database database = open_for_reading(path_, patience_);
  for (int64_t rows = kRowsAtOnce; rows == kRowsAtOnce;) {
    if (budget == 0) return false;
    auto row = database.query(
        "SELECT rowid, key, step, value, is_nan FROM metrics "
        "WHERE run_uuid = ? AND rowid > ? AND timestamp >= ? ORDER BY rowid LIMIT ?",
        run, last_row, std::chrono::floor<milliseconds>(since.time_since_epoch()).count(),
        kRowsAtOnce);
    for (rows = 0; row.next(); ++rows) {
      last_row = row.integer();
      const std::string name = row.text();
      const double step = row.real();
      double value = row.real();
      // MLflow stores an infinity as the largest double, and NaN as a flag.
      if (std::abs(value) == DBL_MAX) value *= 2;
      sink.add(name, {Axis::kStep, step}, row.integer() != 0 ? NAN : value);
    }
    budget -= std::min(budget, rows * kBytesPerRow);
  }
  return true;
}

}  // namespace muster::logs

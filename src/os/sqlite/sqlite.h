// SQLite behind two small classes. Failures throw DiskFullError or FatalError.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.h"

struct sqlite3;
struct sqlite3_stmt;

namespace muster::sqlite {

struct Blob {
  std::string_view bytes;
};

class DamageError : public FatalError {
 public:
  using FatalError::FatalError;
};

// A value of any type as text: a letter for the type, and then the digits or the bytes.
using Tagged = std::string;

inline Tagged tag(std::string_view text) { return "t" + std::string(text); }
inline Tagged tag(const std::string& text) { return "t" + text; }
inline Tagged tag(Blob blob) { return "b" + std::string(blob.bytes); }
Tagged tag(std::integral auto number) { return "i" + std::to_string(static_cast<int64_t>(number)); }
template <typename Value>
Tagged tag(const std::optional<Value>& value) {
  return value ? tag(*value) : "n";
}

class Database;

// One execution of a statement.
class Query {
 public:
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  bool next();  // Moves to the next row, if there is one.

  // Each of these reads the row's next column.
  std::string text();
  int64_t integer();
  double real();
  std::optional<int64_t> optional_integer();
  std::string_view view();  // Valid until the next row.

  std::vector<Tagged> whole_row();

 private:
  friend class Database;

  template <typename... Values>
  Query(Database& database, sqlite3_stmt* statement, const Values&... values)
      : database_(database), statement_(statement) {
    (bind(values), ...);
  }

  void bind(std::string_view text);
  void bind(const std::string& text) { bind(std::string_view(text)); }
  void bind(Blob blob);
  void bind(std::nullopt_t);
  void bind(const std::vector<Tagged>& values);
  void bind(std::integral auto number) { bind_integer(static_cast<int64_t>(number)); }
  template <typename Value>
  void bind(const std::optional<Value>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }
  void bind_integer(int64_t number);

  Database& database_;
  sqlite3_stmt* statement_;
  int parameter_ = 0;
  int column_ = 0;
};

class Database {
 public:
  enum class Access { kRead, kWrite };

  // `options` is the query part of a URI, such as "immutable=1".
  Database(const std::string& path, Access access, std::string_view options = {});
  // A read-only copy in memory of the file's bytes.
  static Database from_bytes(const std::string& path, std::string_view bytes);

  // `sql` must be a literal or come from keep(): it is compiled once, and then found by address.
  template <typename... Values>
  Query query(const char* sql, const Values&... values) {
    return Query(*this, compiled(sql), values...);
  }
  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }
  void run_script(const char* sql);
  const char* keep(std::string sql) { return kept_.insert(std::move(sql)).first->c_str(); }

  bool in_transaction() const;

  // Leaves the write-ahead log's files in place on closing, so that readers need not create them.
  void keep_log_files();

 private:
  friend class Query;
  struct Close {
    void operator()(sqlite3* handle) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  sqlite3_stmt* compiled(const char* sql);
  [[noreturn]] void fail() const;

  std::string path_;
  std::set<std::string> kept_;
  std::unique_ptr<sqlite3, Close> handle_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

}  // namespace muster::sqlite

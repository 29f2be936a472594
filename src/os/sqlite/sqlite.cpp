#include "os/sqlite/sqlite.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cstring>

#include <fmt/core.h>
#include <sqlite3.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/file.h"
#include "os/filesystem.h"
#include "os/path.h"

namespace muster::sqlite {
namespace {

constexpr int kBusyMilliseconds = 30'000;

std::string uri_of(const std::string& path, std::string_view options) {
  std::string uri = "file:";
  for (const char c : path) {
    if (c == '%' || c == '?' || c == '#') {
      uri += fmt::format("%{:02x}", static_cast<int>(c));
    } else {
      uri += c;
    }
  }
  return fmt::format("{}?{}", uri, options);
}

bool has_file_size_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

Query::~Query() { sqlite3_reset(statement_); }

bool Query::next() {
  column_ = 0;
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) database_.fail();
  return result == SQLITE_ROW;
}

std::string Query::text() { return std::string(view()); }

std::string_view Query::view() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
  const auto size = static_cast<size_t>(sqlite3_column_bytes(statement_, column_++));
  return bytes != nullptr ? std::string_view(bytes, size) : std::string_view();
}

std::vector<Tagged> Query::whole_row() {
  std::vector<Tagged> values;
  while (column_ < sqlite3_column_count(statement_)) {
    const int type = sqlite3_column_type(statement_, column_);
    values.push_back(type == SQLITE_TEXT   ? tag(view())
                     : type == SQLITE_BLOB ? tag(Blob{view()})
                                           : tag(optional_integer()));
  }
  return values;
}

int64_t Query::integer() { return sqlite3_column_int64(statement_, column_++); }

double Query::real() { return sqlite3_column_double(statement_, column_++); }

std::optional<int64_t> Query::optional_integer() {
  const bool is_null = sqlite3_column_type(statement_, column_) == SQLITE_NULL;
  const int64_t number = integer();
  return is_null ? std::nullopt : std::optional(number);
}

// SQLite would take the null pointer of an empty view for NULL.
void Query::bind(std::string_view text) {
  sqlite3_bind_text64(statement_, ++parameter_, text.empty() ? "" : text.data(), text.size(),
                      SQLITE_TRANSIENT, SQLITE_UTF8);
}

void Query::bind(Blob blob) {
  sqlite3_bind_blob64(statement_, ++parameter_, blob.bytes.empty() ? "" : blob.bytes.data(),
                      blob.bytes.size(), SQLITE_TRANSIENT);
}

void Query::bind(std::nullopt_t) { sqlite3_bind_null(statement_, ++parameter_); }

void Query::bind(const std::vector<Tagged>& values) {
  for (const std::string_view value : values) {
    if (value.starts_with('t')) {
      bind(value.substr(1));
    } else if (value.starts_with('b')) {
      bind(Blob{value.substr(1)});
    } else {
      bind(value.starts_with('i') ? parse_integer(value.substr(1)) : std::nullopt);
    }
  }
}

void Query::bind_integer(int64_t number) { sqlite3_bind_int64(statement_, ++parameter_, number); }

void Database::Close::operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }
void Database::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(const std::string& path, Access access, std::string_view options) : path_(path) {
  const int mode =
      access == Access::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  // Counting its memory has SQLite take a lock for each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(uri_of(path, options).c_str(), &handle,
                                     mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (result != SQLITE_OK) fail();
  sqlite3_busy_timeout(handle, kBusyMilliseconds);
}

Database Database::from_bytes(const std::string& path, std::string_view bytes) {
  Database database(":memory:", Access::kWrite);
  database.path_ = path;
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  auto* copy = static_cast<unsigned char*>(sqlite3_malloc64(bytes.size() + 1));
  if (copy == nullptr) throw std::bad_alloc();
  std::memcpy(copy, bytes.data(), bytes.size());
  if (sqlite3_deserialize(database.handle_.get(), "main", copy, size, size,
                          SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_READONLY) !=
      SQLITE_OK) {
    database.fail();
  }
  return database;
}

void Database::run_script(const char* sql) {
  if (sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

bool Database::in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

void Database::keep_log_files() {
  int on = 1;
  sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_PERSIST_WAL, &on);
}

sqlite3_stmt* Database::compiled(const char* sql) {
  auto& statement = statements_[sql];
  if (!statement) {
    sqlite3_stmt* fresh = nullptr;
    if (sqlite3_prepare_v3(handle_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &fresh, nullptr) !=
        SQLITE_OK) {
      fail();
    }
    statement.reset(fresh);
  }
  return statement.get();
}

void Database::fail() const {
  const int code = sqlite3_errcode(handle_.get());
  const std::string file = os::short_path(path_);
  // SQLite calls a quota, a limit on file size and a failed creation mere I/O errors.
  const bool is_io = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
  if (code == SQLITE_FULL || (is_io && os::means_no_room(sqlite3_system_errno(handle_.get()))) ||
      (is_io && os::is_disk_full(os::parent_of(path_))) ||
      (code == SQLITE_IOERR && has_file_size_limit())) {
    throw DiskFullError(fmt::format("the disk is full: cannot write '{}'", file));
  }
  // SQLite takes a damaged header for that of a later release.
  const bool has_odd_header =
      std::string_view(sqlite3_errmsg(handle_.get())) == "unsupported file format" ||
      (sqlite3_extended_errcode(handle_.get()) == SQLITE_READONLY &&
       ::access(path_.c_str(), W_OK) == 0 && ::access(os::parent_of(path_).c_str(), W_OK) == 0);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || has_odd_header) {
    throw DamageError(fmt::format("'{}' is damaged: {}", file, sqlite3_errmsg(handle_.get())),
                      "nothing is lost: 'muster run' rebuilds it from the run's journals");
  }
  throw FatalError(fmt::format("cannot use '{}': {}", file, sqlite3_errmsg(handle_.get())),
                   code == SQLITE_BUSY ? "close the program that has it open for writing" : "");
}

}  // namespace muster::sqlite

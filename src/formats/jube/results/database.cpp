#include "formats/jube/results/database.h"

#include <memory>
#include <set>

#include <sqlite3.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/jube/results/tables.h"
#include "os/file.h"
#include "os/path.h"

namespace muster::jube {
namespace {

constexpr int kBusyMilliseconds = 10'000;

using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

std::string identifier(const std::string& name) {
  return fmt::format("\"{}\"", replace_all(name, "\"", "\"\""));
}

std::string declaration_of(const Sheet& sheet, size_t column) {
  std::set<Type> types;
  for (const Sheet::Row& row : sheet.rows) {
    if (row[column]) types.insert(row[column]->type);
  }
  std::string name = identifier(sheet.headings[column].column.label());
  if (types.empty()) return name;
  return name + (types.contains(Type::kString)  ? " text"
                 : types.contains(Type::kFloat) ? " float"
                                                : " int");
}

class Writer {
 public:
  Writer(std::string path, std::string table) : path_(std::move(path)), table_(std::move(table)) {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open(path_.c_str(), &handle);
    database_.reset(handle);
    if (status != SQLITE_OK) fail();
    sqlite3_busy_timeout(handle, kBusyMilliseconds);
  }

  void write(const Sheet& sheet) {
    run("BEGIN IMMEDIATE");
    shape_table(sheet);
    std::vector<std::string> names;
    names.reserve(sheet.headings.size());
    for (const Sheet::Heading& heading : sheet.headings)
      names.push_back(identifier(heading.column.label()));
    const Statement insert = prepare(
        fmt::format("REPLACE INTO {} ({}) VALUES ({})", identifier(table_), join(names, ", "),
                    join(std::vector<std::string>(names.size(), "?"), ", ")));
    for (const Sheet::Row& row : sheet.rows) {
      sqlite3_reset(insert.get());
      sqlite3_clear_bindings(insert.get());
      for (size_t i = 0; i < row.size(); ++i) {
        if (const auto& cell = row[i])
          bind(insert, static_cast<int>(i + 1),
               {formatted(*cell, sheet.headings[i].column.format), cell->type});
      }
      if (sqlite3_step(insert.get()) != SQLITE_DONE) fail();
    }
    run("COMMIT");
  }

 private:
  void shape_table(const Sheet& sheet) {
    std::set<std::string> present;
    std::set<std::string> present_keys;
    const Statement columns = prepare(fmt::format("PRAGMA table_info({})", identifier(table_)));
    while (sqlite3_step(columns.get()) == SQLITE_ROW) {
      const std::string name = identifier(
          to_lower(reinterpret_cast<const char*>(sqlite3_column_text(columns.get(), 1))));
      present.insert(name);
      if (sqlite3_column_int(columns.get(), 5) > 0) present_keys.insert(name);
    }
    std::vector<std::string> missing;
    std::vector<std::string> keys;
    for (size_t i = 0; i < sheet.headings.size(); ++i) {
      const std::string name = identifier(to_lower(sheet.headings[i].column.label()));
      if (!present.contains(name)) missing.push_back(declaration_of(sheet, i));
      if (sheet.headings[i].column.is_primary) keys.push_back(name);
    }
    if (present.empty()) {
      if (!keys.empty()) missing.push_back(fmt::format("PRIMARY KEY ({})", join(keys, ", ")));
      return run(fmt::format("CREATE TABLE {} ({})", identifier(table_), join(missing, ", ")));
    }
    if (present_keys != std::set(keys.begin(), keys.end())) {
      throw FatalError(fmt::format("the table '{}' in '{}' has other primary keys", table_,
                                   os::short_path(path_)),
                       "give the database another 'name' or 'file'");
    }
    for (const std::string& column : missing)
      run(fmt::format("ALTER TABLE {} ADD COLUMN {}", identifier(table_), column));
  }

  static void bind(const Statement& statement, int place, const Cell& cell) {
    const auto integer = cell.type == Type::kInt ? parse_integer(trim(cell.text)) : std::nullopt;
    const auto number = cell.type != Type::kString ? parse_number(trim(cell.text)) : std::nullopt;
    if (integer) {
      sqlite3_bind_int64(statement.get(), place, *integer);
    } else if (number) {
      sqlite3_bind_double(statement.get(), place, *number);
    } else {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how SQLite spells its constant.
      sqlite3_bind_text64(statement.get(), place, cell.text.data(), cell.text.size(),
                          SQLITE_TRANSIENT, SQLITE_UTF8);
    }
  }

  Statement prepare(const std::string& sql) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(database_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
      fail();
    return {statement, sqlite3_finalize};
  }

  void run(const std::string& sql) {
    if (sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
  }

  [[noreturn]] void fail() const {
    throw FatalError(fmt::format("cannot write the database '{}': {}", os::short_path(path_),
                                 sqlite3_errmsg(database_.get())));
  }

  std::string path_;
  std::string table_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

}  // namespace

void add_to_database(const std::string& path, const std::string& table, const Sheet& sheet) {
  if (sheet.headings.empty()) return;
  os::make_folders(os::parent_of(path));
  Writer(path, table).write(sheet);
}

}  // namespace muster::jube

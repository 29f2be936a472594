#include "store/history.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"
#include "text/fields.h"

namespace muster {
namespace {

constexpr size_t kBlock = 1 << 20;

uint64_t extend(uint64_t checksum, std::string_view line) { return checksum * 31 + digest(line); }

// Gives the lines that begin at `offset` or later, each with the offset of its end.
template <typename Visit>
void for_each_line(int fd, int64_t offset, const Visit& visit) {
  std::string text;
  for (std::string more; !(more = os::read_at(fd, offset + std::ssize(text), kBlock)).empty();) {
    text += more;
    size_t begin = 0;
    for (size_t end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1) {
      if (!visit(std::string_view(text).substr(begin, end - begin),
                 offset + static_cast<int64_t>(end) + 1))
        return;
    }
    text.erase(0, begin);
    offset += static_cast<int64_t>(begin);
  }
}

int64_t end_of_whole_transactions(const std::string& path, int fd, int64_t offset) {
  uint64_t checksum = 0;
  bool is_torn = false;
  for_each_line(fd, offset, [&](std::string_view line, int64_t end) {
    if (!line.starts_with("commit ")) {
      checksum = extend(checksum, line);
    } else if (std::exchange(checksum, 0) != FieldReader(line).get<uint64_t>("sum")) {
      is_torn = true;
    } else if (is_torn) {
      throw FatalError(
          fmt::format("'{}' is damaged, and the database cannot be made from it",
                      os::short_path(path)),
          "the tasks' folders are untouched; --new starts a fresh run beside this one");
    } else {
      offset = end;
    }
    return true;
  });
  return offset;
}

}  // namespace

int64_t replay_history(const std::string& path, int64_t offset, sqlite::Database& database) {
  const os::Fd file = os::try_open(path, O_RDONLY);
  if (!file) return offset;
  const int64_t last = end_of_whole_transactions(path, file.get(), offset);
  std::vector<const char*> statements;
  for_each_line(file.get(), offset, [&](std::string_view line, int64_t end) {
    if (end > last) return false;
    const FieldReader fields(line);
    if (fields.kind() == "commit") {
      statements.clear();
    } else if (fields.kind() == "statement") {
      statements.push_back(database.keep(fields.text("sql")));
    } else {
      database.run(statements.at(parse_integer(fields.kind()).value_or(0)), fields.texts("v"));
    }
    return true;
  });
  return last;
}

HistoryWriter::HistoryWriter(std::string path, int64_t size)
    : path_(std::move(path)),
      file_(os::open_file(path_, O_WRONLY | O_CREAT | O_APPEND)),
      size_(size) {
  if (::ftruncate(file_.get(), size_) != 0) os::throw_errno("write", path_);
}

void HistoryWriter::add(const char* sql, const std::vector<sqlite::Tagged>& values) {
  auto statement = std::ranges::find(statements_, sql);
  if (statement == statements_.end()) {
    statement = statements_.insert(statement, sql);
    add_line(FieldWriter("statement").text("sql", sql).line());
  }
  FieldWriter fields(std::to_string(statement - statements_.begin()));
  for (const sqlite::Tagged& value : values) fields.text("v", value);
  add_line(fields.line());
  if (unwritten_.size() >= kBlock) flush();
}

void HistoryWriter::add_all_of(sqlite::Database& database) {
  for (const char* table :
       {"run", "kinds", "tasks", "checkpoints", "commands", "earlier_commands", "attempts"}) {
    const char* insert = nullptr;
    for (auto row = database.query(database.keep(fmt::format("SELECT * FROM {}", table)));
         row.next();) {
      const std::vector<sqlite::Tagged> values = row.whole_row();
      if (insert == nullptr) {
        insert =
            database.keep(fmt::format("INSERT OR REPLACE INTO {} VALUES ({})", table,
                                      join(std::vector<std::string>(values.size(), "?"), ", ")));
      }
      add(insert, values);
    }
  }
}

int64_t HistoryWriter::end_transaction() {
  if (statements_.empty()) return size_;
  unwritten_ += FieldWriter("commit").integer("sum", static_cast<int64_t>(checksum_)).line() + "\n";
  statements_.clear();
  checksum_ = 0;
  flush();
  return size_;
}

void HistoryWriter::sync() {
  if (::fdatasync(file_.get()) != 0) os::throw_errno("write", path_);
}

void HistoryWriter::add_line(const std::string& line) {
  checksum_ = extend(checksum_, line);
  unwritten_.append(line) += '\n';
}

void HistoryWriter::flush() {
  if (!os::write_all(file_.get(), unwritten_)) os::throw_errno("write", path_);
  size_ += std::ssize(unwritten_);
  unwritten_.clear();
}

}  // namespace muster

#include "store/history.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"
#include "text/fields.h"
#include "text/records.h"

namespace muster {
namespace {

constexpr size_t kBlock = 1 << 20;

// Gives the lines that begin at `offset` or later, each with the offset of its end.
template <typename Visit>
void for_each_line(int fd, int64_t offset, const Visit& visit) {
  std::string text;
  for (std::string more; !(more = os::read_at(fd, offset + std::ssize(text), kBlock)).empty();) {
    text += more;
    std::string_view rest = text;
    while (const auto line = take_whole_line(rest)) {
      offset += std::ssize(*line) + 1;
      if (!visit(*line, offset)) return;
    }
    text.erase(0, text.size() - rest.size());
  }
}

struct HistoryScan {
  HistoryExtent whole;
  int64_t end_of_held = 0;  // Where the transactions that the database lacks begin.
  int64_t last_commit = 0;  // Even if it lies beyond damage.
};

HistoryScan scan_history(int fd, int64_t held) {
  HistoryScan found;
  uint64_t checksum = 0;
  bool is_torn = false;
  for_each_line(fd, 0, [&](std::string_view line, int64_t end) {
    if (!line.starts_with("commit ")) {
      checksum = extend_checksum(checksum, line);
      return true;
    }
    const FieldReader fields(line);
    const auto number = fields.get<int64_t>("number");
    if (std::exchange(checksum, 0) + number != fields.get<uint64_t>("sum")) {
      is_torn = true;
      return true;
    }
    found.last_commit = number;
    if (!is_torn) found.whole = {end, number};
    if (!is_torn && number <= held) found.end_of_held = end;
    return true;
  });
  return found;
}

// A run may have come from someone else, and other statements, such as ATTACH, can write files.
bool only_changes_rows(std::string_view sql) {
  return sql.starts_with("INSERT ") || sql.starts_with("UPDATE ") || sql.starts_with("DELETE ");
}

[[noreturn]] void refuse_history(const RunFolder& folder) {
  throw FatalError(fmt::format("'{}' is damaged, and the database cannot be made from it",
                               os::short_path(folder.history())),
                   kPastRepairHint);
}

}  // namespace

int64_t settled_commits(const RunFolder& folder) {
  return parse_integer(trim(os::read_file(folder.settled(), 32).value_or(""))).value_or(0);
}

HistoryExtent replay_history(const RunFolder& folder, int64_t held, sqlite::Database& database) {
  const int64_t settled = settled_commits(folder);
  const os::Fd file = os::try_open(folder.history(), O_RDONLY);
  const HistoryScan found = file ? scan_history(file.get(), held) : HistoryScan();
  if (std::max(held, found.whole.commits) < std::max(settled, found.last_commit))
    refuse_history(folder);
  if (found.whole.commits <= held) return found.whole;

  std::vector<const char*> statements;
  for_each_line(file.get(), found.end_of_held, [&](std::string_view line, int64_t end) {
    if (end > found.whole.size) return false;
    const FieldReader fields(line);
    if (fields.kind() == "commit") {
      statements.clear();
    } else if (fields.kind() == "statement") {
      statements.push_back(database.keep(fields.text("sql")));
      if (!only_changes_rows(statements.back())) refuse_history(folder);
    } else {
      const int64_t statement = parse_integer(fields.kind()).value_or(-1);
      if (statement < 0 || statement >= std::ssize(statements)) refuse_history(folder);
      database.run(statements[statement], fields.texts("v"));
    }
    return true;
  });
  return found.whole;
}

HistoryWriter::HistoryWriter(const RunFolder& folder, HistoryExtent kept)
    : path_(folder.history()),
      settled_path_(folder.settled()),
      file_(os::open_file(path_, O_WRONLY | O_CREAT | O_APPEND)),
      commits_(kept.commits) {
  if (::ftruncate(file_.get(), kept.size) != 0) os::throw_errno("write", path_);
}

void HistoryWriter::add(const char* sql, std::span<const sqlite::Tagged> values) {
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
  for (const char* table : {"run", "kinds", "tasks", "checkpoints", "commands", "earlier_commands",
                            "attempts", "origins", "stale", "accepted", "picks"}) {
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
  if (statements_.empty()) return commits_;
  ++commits_;
  const auto sum = static_cast<int64_t>(std::exchange(checksum_, 0) + commits_);
  unwritten_ += FieldWriter("commit").integer("number", commits_).integer("sum", sum).line() + "\n";
  statements_.clear();
  flush();
  return commits_;
}

void HistoryWriter::settle() {
  if (::fdatasync(file_.get()) != 0) os::throw_errno("write", path_);
  // Written in place, which takes no room: the number only grows, and an old one does no harm.
  const os::Fd file = os::open_file(settled_path_, O_WRONLY | O_CREAT);
  os::write_to(file, fmt::format("{}\n", commits_), settled_path_);
}

void HistoryWriter::add_line(const std::string& line) {
  checksum_ = extend_checksum(checksum_, line);
  unwritten_.append(line) += '\n';
}

void HistoryWriter::flush() {
  os::write_to(file_, unwritten_, path_);
  unwritten_.clear();
}

}  // namespace muster

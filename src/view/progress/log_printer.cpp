#include "view/progress/log_printer.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

namespace muster {
namespace {

constexpr int64_t kChunk = 64 << 10;

}  // namespace

bool LogPrinter::print(const TaskView& task) {
  // A task that is to be redone has only the logs from before, until it starts.
  if (task.record.progress.attempts == 0) return false;
  bool has_any = false;
  for (const std::string& stream : options_.streams) has_any |= print(task, stream);
  return has_any;
}

bool LogPrinter::print(const TaskView& task, const std::string& stream) {
  const TaskRecord& record = task.record;
  const bool is_latest = !options_.attempt || options_.attempt == record.progress.attempts;
  const std::string path = is_latest
                               ? fmt::format("{}/{}.log", task.dir, stream)
                               : fmt::format("{}/{}.{}.log", task.dir, stream, *options_.attempt);
  const std::string title =
      fmt::format("task {} ({}) {}", record.id, label_of(record.step, record.params), stream);
  os::Fd file = os::try_open(path, O_RDONLY | O_NONBLOCK);
  const auto status = os::status_of(file.get());
  if (!status) return false;

  Log& log = logs_[{record.id, stream}];
  if (status->inode != log.inode || status->size < log.offset) {
    // Finishes the previous attempt's log.
    if (log.file) copy(log.file, {log.offset, os::size_of(log.file.get())}, title);
    log.inode = status->inode;
    log.offset = 0;
    if (options_.last_lines) {
      for (const LogRange& range : last_lines_of(file.get(), status->size, *options_.last_lines))
        copy(file, range, title);
      log.offset = status->size;
    }
  }
  // Stops at the log's present end, or a task that writes fast would hide the others.
  log.offset = copy(file, {log.offset, status->size}, title);
  log.file = std::move(file);
  if (!is_active(record.progress.state)) log.file = os::Fd();
  return true;
}

int64_t LogPrinter::copy(const os::Fd& file, LogRange range, const std::string& title) {
  while (range.begin < range.end) {
    const std::string chunk =
        os::read_at(file.get(), range.begin, std::min(kChunk, range.end - range.begin));
    if (chunk.empty()) break;
    if (options_.headings && std::exchange(last_title_, title) != title) {
      output_.write(fmt::format("{}{}\n", is_within_line_ ? "\n" : "",
                                style_.paint(Ink::kCyan, fmt::format("==> {} <==", title))));
    }
    output_.write(chunk);
    is_within_line_ = chunk.back() != '\n';
    range.begin += std::ssize(chunk);
  }
  return range.begin;
}

}  // namespace muster

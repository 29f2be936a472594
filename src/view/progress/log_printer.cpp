#include "view/progress/log_printer.h"

#include <fcntl.h>

#include <algorithm>

#include <fmt/core.h>

namespace muster {
namespace {

constexpr int64_t kChunk = 64 << 10;

int64_t start_of_last_lines(int fd, int64_t size, int64_t lines) {
  if (lines == 0) return size;
  // The line end that closes the last line does not begin another.
  for (int64_t end = size - 1; end > 0; end -= kChunk) {
    const int64_t from = std::max<int64_t>(end - kChunk, 0);
    const std::string chunk = os::read_at(fd, from, end - from);
    for (int64_t at = std::ssize(chunk) - 1; at >= 0; --at) {
      if (chunk[at] == '\n' && --lines == 0) return from + at + 1;
    }
  }
  return 0;
}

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
    if (log.file) copy(log, title);  // Finishes the previous attempt's log.
    log.inode = status->inode;
    log.offset = options_.last_lines
                     ? start_of_last_lines(file.get(), status->size, *options_.last_lines)
                     : 0;
  }
  log.file = std::move(file);
  copy(log, title);
  if (!is_active(record.progress.state)) log.file = os::Fd();
  return true;
}

void LogPrinter::copy(Log& log, const std::string& title) {
  // Stops at the log's present end, or a task that writes fast would hide the others.
  const int64_t size = os::size_of(log.file.get());
  while (log.offset < size) {
    const std::string chunk =
        os::read_at(log.file.get(), log.offset, std::min(kChunk, size - log.offset));
    if (chunk.empty()) return;
    if (options_.headings && std::exchange(last_title_, title) != title) {
      output_.write(fmt::format("{}{}\n", is_within_line_ ? "\n" : "",
                                style_.paint(Ink::kCyan, fmt::format("==> {} <==", title))));
    }
    output_.write(chunk);
    is_within_line_ = chunk.back() != '\n';
    log.offset += std::ssize(chunk);
  }
}

}  // namespace muster

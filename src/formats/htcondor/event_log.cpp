#include "formats/htcondor/event_log.h"

#include <fcntl.h>

#include <cerrno>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "formats/htcondor/quoting.h"
#include "os/events.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process_table.h"

namespace muster::htcondor {
namespace {

enum EventCode {
  kSubmitted = 0,
  kExecuting = 1,
  kEvicted = 4,
  kTerminated = 5,
  kRemoved = 9,
  kHeld = 12,
  kReleased = 13
};

constexpr size_t kChunk = 1 << 20;

std::string clock_time(Duration time) {
  const int64_t seconds = std::chrono::duration_cast<std::chrono::seconds>(time).count();
  return fmt::format("{} {:02}:{:02}:{:02}", seconds / 86400, seconds / 3600 % 24,
                     seconds / 60 % 60, seconds % 60);
}

std::string usage_lines(const Termination& end, std::string_view period) {
  return fmt::format(
      "\t\tUsr {0}, Sys {1}  -  {3} Remote Usage\n\t\tUsr {2}, Sys {2}  -  {3} Local Usage\n",
      clock_time(end.user), clock_time(end.system), clock_time({}), period);
}

std::string byte_lines(std::string_view period) {
  return fmt::format("\t0  -  {0} Bytes Sent By Job\n\t0  -  {0} Bytes Received By Job\n", period);
}

std::string ending_lines(const Termination& end) {
  return end.signal == 0
             ? fmt::format("\t(1) Normal termination (return value {})\n", end.exit_code)
             : fmt::format("\t(0) Abnormal termination (signal {})\n\t(0) No core file\n",
                           end.signal);
}

std::string host() { return fmt::format("<127.0.0.1:0?alias={}>", os::Host::here().name); }

os::Fd open_to_append(const std::string& path) {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND;
  if (os::Fd file = os::try_open(path, kFlags); file || errno != ENOENT) return file;
  try {
    os::make_folders(os::parent_of(path));
  } catch (const Error&) {
    return {};
  }
  return os::try_open(path, kFlags);
}

// Takes in a line such as "005 (012.000.000) 2026-03-27 02:51:19 Job terminated."
void take_heading(std::string_view line, std::set<JobId>& queued) {
  if (line.size() < 5 || line.substr(3, 2) != " (") return;
  const std::vector<std::string> numbers = split_at_any(line.substr(0, line.find(')')), " (.");
  if (numbers.size() < 3) return;
  const int64_t event = parse_integer(numbers[0]).value_or(-1);
  const JobId id{parse_integer(numbers[1]).value_or(0), parse_integer(numbers[2]).value_or(0)};
  if (event == kSubmitted) queued.insert(id);
  if (event == kTerminated || event == kRemoved) queued.erase(id);
}

}  // namespace

void EventLog::submitted() const {
  write(kSubmitted, fmt::format("Job submitted from host: {}\n", host()));
}
void EventLog::executing() const {
  write(kExecuting, fmt::format("Job executing on host: {}\n", host()));
}

void EventLog::evicted() const {
  write(kEvicted,
        "Job was evicted.\n\t(0) CPU times\n" + usage_lines({}, "Run") + byte_lines("Run"));
}

void EventLog::requeued(const Termination& termination) const {
  write(kEvicted, "Job was evicted.\n\t(0) Job terminated and was requeued\n" +
                      usage_lines(termination, "Run") + byte_lines("Run") +
                      ending_lines(termination));
}

void EventLog::terminated(const Termination& termination) const {
  write(kTerminated, "Job terminated.\n" + ending_lines(termination) +
                         usage_lines(termination, "Run") + usage_lines(termination, "Total") +
                         byte_lines("Run") + byte_lines("Total"));
}

void EventLog::removed(std::string_view reason) const {
  write(kRemoved, fmt::format("Job was aborted.\n\t{}\n", printable(reason)));
}

void EventLog::held(std::string_view reason, int64_t code, int64_t subcode) const {
  write(kHeld, fmt::format("Job was held.\n\t{}\n\tCode {} Subcode {}\n", printable(reason), code,
                           subcode));
}

void EventLog::released() const { write(kReleased, "Job was released.\n\tby periodic_release\n"); }

// In one write, since jobs may share the file.
void EventLog::append(std::string_view events) const {
  if (const os::Fd file = path_.empty() ? os::Fd() : open_to_append(path_))
    os::write_all(file.get(), events);
}

void EventLog::write(int event, std::string_view text) const {
  if (path_.empty()) return;
  append(fmt::format("{:03} ({:03}.{:03}.000) {} {}...\n", event, id_.cluster, id_.process,
                     local_time(os::wall_clock()), text));
}

bool LogReader::shows_queued(const std::string& path, JobId id) {
  const os::Fd file = os::try_open(path, O_RDONLY | O_NONBLOCK);
  if (!file) return false;
  ReadState& state = logs_[path];
  while (state.offset < os::size_of(file.get())) {
    std::string chunk = os::read_at(file.get(), state.offset, kChunk);
    chunk.resize(chunk.rfind('\n') + 1);
    if (chunk.empty()) break;
    state.offset += std::ssize(chunk);
    for (const std::string_view line : split(chunk, '\n')) take_heading(line, state.queued);
  }
  return state.queued.contains(id);
}

}  // namespace muster::htcondor

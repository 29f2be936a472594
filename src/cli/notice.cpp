#include "cli/notice.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/errors.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "cli/run_summaries.h"
#include "os/call.h"
#include "os/events.h"
#include "os/process_table.h"
#include "probe/provenance/secrets.h"
#include "text/fields.h"
#include "text/json.h"
#include "view/text/output.h"
#include "view/text/style.h"

namespace muster::cli {
namespace {

constexpr size_t kMostNoticeOutput = 1 << 20;
constexpr size_t kLongestComplaintShown = 300;
constexpr Duration kTimeToFindBest = std::chrono::minutes(2);

Duration notice_limit() { return os::call_limit(os::kHelperLimit); }

// Unlike a pipe, it takes any length although nobody reads.
os::Fd file_in_memory(std::string_view content) {
  os::Fd file(::memfd_create("muster-notice", MFD_CLOEXEC));
  if (!file || !os::write_all(file.get(), content) || ::lseek(file.get(), 0, SEEK_SET) != 0)
    os::throw_errno("pass on the summary");
  return file;
}

void add_best_and_text(Notice& notice) {
  const auto best = summary_of(RunFolder(notice.run_dir)).best;
  notice.summary.back() = ',';
  std::string rest;
  JsonWriter json(rest);
  json.begin_object().key("best");
  if (best) {
    json.begin_object().key("step").string(best->step).key("metric").string(best->metric);
    json.key("goal").string(name_of(best->goal));
    json.key("value").number(best->value).end_object();
    notice.text += fmt::format("; best {} {}", printable(best->metric), format_metric(best->value));
  } else {
    json.null();
  }
  json.key("text").string(notice.text).end_object();
  notice.summary += rest.substr(1) + "\n";
}

// As a subreaper, this process also has those that have left the command's process group.
void kill_descendants() {
  constexpr int kMostRounds = 100;
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<os::Process> left = os::own_descendants();
    if (left.empty()) return;
    for (const os::Process& process : left) os::send_signal(process, SIGKILL);
    os::sleep_for(std::chrono::milliseconds(10));
  }
}

// What a command leaves running when it ends by itself is left alone, since mail is delivered so.
std::string call_command(const Notice& notice) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (::chdir(notice.home.c_str()) != 0) os::throw_errno("enter", notice.home);
  ::setenv("MUSTER_EVENT", notice.event.c_str(), 1);
  ::setenv("MUSTER_TEXT", notice.text.c_str(), 1);
  const os::Fd summary = file_in_memory(notice.summary);
  const os::Answer answer = os::call(
      {.argv = {"bash", "-e", "-o", "pipefail", "-c", "exec <&3 3<&- 2>&1; " + notice.command},
       .limit = notice_limit(),
       .most_bytes = kMostNoticeOutput,
       .held = summary.get()});
  if (answer.is_ok()) return "";
  if (answer.exit_code || answer.signal != 0) {
    const std::string_view output = trim(answer.out.empty() ? answer.err : answer.out);
    const std::string last_line(output.substr(output.rfind('\n') + 1));
    return fmt::format("failed with {}{}{}",
                       answer.exit_code ? fmt::format("exit code {}", *answer.exit_code)
                                        : os::signal_name(answer.signal),
                       output.empty() ? "" : ": ",
                       ellipsize(printable(text_without_keys(last_line)), kLongestComplaintShown));
  }
  kill_descendants();
  return answer.is_late
             ? fmt::format("was ended after {}", format_duration(notice_limit()))
             : fmt::format("was ended after {} of output", format_bytes({kMostNoticeOutput}));
}

}  // namespace

NoticeProcess::NoticeProcess(const os::OwnProgram& program, const Notice& notice)
    : complaint_(file_in_memory("")), give_up_at_(os::now() + kTimeToFindBest + notice_limit()) {
  FieldWriter fields(kNoticeCommand);
  fields.text("command", notice.command).text("home", notice.home).text("dir", notice.run_dir);
  fields.text("event", notice.event).text("text", notice.text).text("summary", notice.summary);
  const os::Fd input = file_in_memory(fields.line());
  os::Spawn what = program.again({std::string(kNoticeCommand)});
  what.descriptors = {input.get(), complaint_.get(), -1};
  what.own_session = true;  // Out of the reach of Ctrl-C, and of the terminal.
  pid_ = os::spawn(what);
  if (pid_ < 0) os::throw_errno("start a process");
}

std::optional<std::string> NoticeProcess::outcome() {
  int status = 0;
  if (::waitpid(pid_, &status, WNOHANG) == 0) {
    if (os::now() < give_up_at_) return std::nullopt;
    ::kill(pid_, SIGKILL);
    return "could not be run, since the run could not be read in time";
  }
  const std::string complaint = os::read_at(complaint_.get(), 0, kMostNoticeOutput);
  return status != 0 && complaint.empty() ? "could not be run" : complaint;
}

Exit notice_command(const Words& /*words*/) {
  const std::string line = os::read_at(STDIN_FILENO, 0, os::size_of(STDIN_FILENO));
  const FieldReader fields(line);
  Notice notice{fields.text("command"), fields.text("home"), fields.text("dir"),
                fields.text("event"),   fields.text("text"), fields.text("summary")};
  if (notice.summary.empty())
    throw UsageError("'muster notice' is for Muster's own use", "see 'notify' in the manual");
  try {
    add_best_and_text(notice);
    print_output(call_command(notice));
  } catch (const Error& error) {
    print_output(fmt::format("could not be run: {}", error.what()));
  }
  return Exit::kSuccess;
}

}  // namespace muster::cli

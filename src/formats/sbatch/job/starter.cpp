#include "formats/sbatch/job/starter.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "formats/sbatch/job/environment.h"
#include "formats/sbatch/job/stand_ins.h"
#include "model/job_script.h"
#include "os/events.h"
#include "os/path.h"
#include "os/process.h"
#include "os/process_table.h"
#include "os/tail_copy.h"
#include "probe/log_finder/log_claims.h"
#include "worker/supervisor/verdict.h"

namespace muster::sbatch {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCopyInterval = 50ms;
constexpr Duration kLeftoverDelay = 200ms;  // For `> >(tee log)` and the like.
constexpr Duration kTimeToLeave = 30s;      // After TERM, as Slurm's KillWait.

std::string make_temporary_folder() {
  std::string path = os::join_path(os::variable("TMPDIR").value_or("/tmp"), "muster-job-XXXXXX");
  if (::mkdtemp(path.data()) == nullptr) os::throw_errno("create", path);
  return path;
}

[[noreturn]] void die_of(int signal) {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(signal);
  ::_exit(128 + signal);
}

class ScriptStarter {
 public:
  ScriptStarter(const ScriptOrder& order, const std::string& task_folder)
      : order_(order),
        folder_(task_folder),
        // A PATH cannot name a folder with a colon in it.
        commands_(task_folder.find(':') == kNowhere ? task_folder + "/.given.commands"
                                                    : make_temporary_folder()),
        signals_{SIGCHLD,
                 SIGTERM,
                 SIGINT,
                 SIGHUP,
                 SIGQUIT,
                 SIGUSR1,
                 SIGUSR2,
                 SIGURG,
                 SIGALRM,
                 SIGXCPU,
                 order.signal != 0 ? order.signal : SIGCHLD} {
    if (os::path_inside(commands_, folder_)) os::remove_tree(commands_);  // A killed attempt's.
  }

  ~ScriptStarter() {
    os::remove_tree(commands_);
    if (!scratch_.empty()) os::remove_tree(scratch_);
  }

  // Gives the status as wait() does. Throws Error if the script cannot start.
  int run(std::vector<std::string> argv) {
    const NameParts parts = enter_job(order_, commands_);
    if (order_.wants_scratch && order_.site == Site::kWorkstation)
      set_variable("SLURM_TMPDIR", scratch_ = make_temporary_folder());
    const std::string output = path_for(order_.output, parts);
    const std::string error = order_.error.empty() ? output : path_for(order_.error, parts);
    copy_log("stdout", output);
    if (error != output) copy_log("stderr", error);
    const os::Fd input = os::open_file(
        order_.input.empty() ? "/dev/null"
                             : os::join_path(order_.folder, file_name(order_.input, parts)),
        O_RDONLY);
    const os::Fd errors(
        ::fcntl(error == output ? STDOUT_FILENO : STDERR_FILENO, F_DUPFD_CLOEXEC, 3));

    argv.at(order_.script_at) = os::join_path(folder_, kScriptCopy);
    script_ = os::spawn({.program = argv.front(),
                         .argv = argv,
                         .descriptors = {input.get(), STDOUT_FILENO, errors.get()}});
    if (script_ < 0) os::throw_errno("run the script's interpreter", argv.front());
    const int status = await_script();
    // TERM ends a shell at once, while its program may go on to save.
    const Instant limit = os::now() + (was_terminated_ ? kTimeToLeave : kLeftoverDelay);
    while (::kill(-script_, 0) == 0 && os::now() < limit) {
      std::this_thread::sleep_for(10ms);
      for (os::TailCopy& copy : copies_) copy.catch_up();
    }
    return conclude(status);
  }

 private:
  std::string path_for(const std::string& pattern, const NameParts& parts) const {
    std::string path = os::join_path(order_.folder, file_name(pattern, parts));
    if (!order_.tag.empty() && !differs_by_submission(pattern) && !names_device(pattern))
      path.insert(path.size() - os::name_of(path).size() + os::stem_of(path).size(),
                  "." + order_.tag);
    return os::real_path(os::parent_of(path)) + "/" + std::string(os::name_of(path));
  }

  void copy_log(std::string_view stream, const std::string& path) {
    logs::mark_as_copy_of_output(order_.run_dir, path);
    auto copy = os::TailCopy::open(fmt::format("{}/{}.log", folder_, stream), path, order_.appends);
    if (copy) copies_.push_back(std::move(*copy));
  }

  int await_script() {
    std::optional<Instant> warn_at;
    if (order_.signal_after) warn_at = os::now() + *order_.signal_after;
    std::optional<Instant> kill_at;
    for (int status = 0;;) {
      os::Poller poller;
      poller.watch(signals_.fd());
      poller.wake_at(os::now() + kCopyInterval);
      poller.wait();
      for (const int signal : signals_.take()) pass_on(signal);
      if (::waitpid(script_, &status, WNOHANG) == script_) return status;
      for (os::TailCopy& copy : copies_) copy.catch_up();

      if (warn_at && os::now() >= *warn_at) {
        warn_of_time_limit();
        warn_at.reset();
      }
      if (kill_at ? os::now() >= *kill_at : is_requeued()) {
        for (const os::Process& process : os::own_descendants())
          os::send_signal(process, kill_at ? SIGKILL : SIGTERM);
        was_terminated_ = true;
        kill_at = kill_at.value_or(os::now() + kTimeToLeave);
      }
    }
  }

  // A supervisor sends TERM to all of a task's processes, and the script must not get it twice.
  void pass_on(int signal) {
    was_terminated_ |= signal == SIGTERM;
    if (signal != SIGCHLD && (signal != SIGTERM || order_.site == Site::kOwnJob))
      ::kill(script_, signal);
  }

  void warn_of_time_limit() {
    if (order_.signals_shell) {
      was_warned_ = ::kill(script_, order_.signal) == 0;
      return;
    }
    // The real srun has a second process of its name.
    pid_t last_step = 0;
    for (const os::Process& process : os::own_descendants()) {
      const std::string name = os::stat_of(process.pid).value_or(os::ProcessStat()).name;
      if ((name != "srun" && name != kStepProcessName) || process.parent == last_step) continue;
      os::send_signal(process, order_.signal);
      last_step = process.pid;
      was_warned_ = true;
    }
  }

  bool is_requeued() const {
    return order_.site == Site::kWorkstation && os::exists(commands_ + kRequeueMark);
  }

  int conclude(int status) {
    constexpr int kFailure = W_EXITCODE(1, 0);
    for (os::TailCopy& copy : copies_) copy.catch_up();
    if (is_requeued()) {
      leave_verdict(folder_, Ending::kSaved, "it has requeued itself");
      return kFailure;
    }
    if (status != 0) return status;
    if (was_warned_) {
      throw Error(fmt::format("it ended after it was warned by {}, and may not have finished",
                              os::signal_name(order_.signal)));
    }
    if (os::exists(commands_ + kLateStepMark))
      throw Error("timed out: its srun reached a time limit");
    for (const os::TailCopy& copy : copies_) {
      if (copy.error() == 0) continue;
      throw Error(fmt::format("cannot write '{}': {}", copy.path(), std::strerror(copy.error())));
    }
    if (const auto step = os::read_file(commands_ + kFailedStepMark))
      leave_verdict(folder_, Ending::kExited, fmt::format("the script went on after {}", *step));
    return status;
  }

  const ScriptOrder& order_;
  std::string folder_;
  std::string commands_;
  std::string scratch_;
  os::Signals signals_;
  std::vector<os::TailCopy> copies_;
  pid_t script_ = 0;
  bool was_warned_ = false;
  bool was_terminated_ = false;
};

}  // namespace

int run_script(const ScriptOrder& order, std::vector<std::string> argv,
               const std::string& task_folder) {
  try {
    const int status = ScriptStarter(order, task_folder).run(std::move(argv));
    if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
    return WEXITSTATUS(status);
  } catch (const Error& error) {
    os::write_all(STDERR_FILENO, fmt::format("muster: {}\n", error.what()));
    leave_verdict(task_folder, Ending::kExited, error.what());
    return 1;
  }
}

}  // namespace muster::sbatch

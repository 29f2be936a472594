#include "places/slurm/worker_step.h"

#include <sys/wait.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/folder_entries.h"
#include "os/process.h"
#include "places/slurm/allocation.h"
#include "text/shell.h"

namespace muster::slurm {
namespace {

constexpr std::array kOfTheLayout = {
    "SLURM_NTASKS",  "SLURM_NPROCS",       "SLURM_CPUS_PER_",  "SRUN_CPUS_PER_",
    "SLURM_TRES_",   "SLURM_GPUS_PER_",    "SLURM_GPU_BIND",   "SLURM_CPU_BIND",
    "SLURM_MEM_",    "SLURM_DIST",         "SLURM_EXACT",      "SLURM_EXCLUSIVE",
    "SLURM_HINT",    "SLURM_THREADS_PER_", "SLURM_GPUS=",      "SLURM_GRES=",
    "SLURM_LABELIO", "SLURM_STDOUTMODE",   "SLURM_STDERRMODE", "SLURM_TIMELIMIT"};

std::string setting_of(const std::vector<JobTask>& job, std::string_view key) {
  return setting_in(job.front().order().command.settings_for(kAllocationName), key).value_or("");
}

std::vector<std::string> nodes_of(const Submission& submission) {
  std::vector<std::string> nodes;
  nodes.reserve(submission.jobs.size());
  for (const std::vector<JobTask>& job : submission.jobs)
    nodes.push_back(setting_of(job, kNodeKey));
  return nodes;
}

std::string srun_command(const Submission& submission, const std::string& cards) {
  const std::vector<std::string> nodes = nodes_of(submission);
  std::vector<std::string> words = {"srun",
                                    "--job-name=" + submission.title,
                                    "--overlap",
                                    "--whole",
                                    "--mem=0",
                                    fmt::format("--nodes={}", nodes.size()),
                                    fmt::format("--ntasks={}", nodes.size()),
                                    "--ntasks-per-node=1",
                                    "--nodelist=" + join(nodes, ","),
                                    "--cpu-bind=none",
                                    "--export=ALL",
                                    "--kill-on-bad-exit=0",
                                    "--no-kill",
                                    "--wait=0",
                                    "--input=none",
                                    "--chdir=" + submission.folder()};
  if (!cards.empty()) words.push_back(cards);
  words.insert(words.end(), {"/bin/sh", submission.folder() + "/rank.sh"});
  for (std::string& word : words) word = shell_quote(word);
  return join(words, " ");
}

}  // namespace

bool is_of_the_layout(const std::string& entry) {
  return std::ranges::any_of(kOfTheLayout,
                             [&](const char* name) { return entry.starts_with(name); });
}

// Left to itself, a step would get the cards of one of the allocation's ranks.
std::string step_command(const Submission& submission) {
  const std::string cards = setting_of(submission.jobs.front(), kCardsKey);
  const bool is_even = setting_of(submission.jobs.front(), kStepKey).empty();
  if (cards == "0") return srun_command(submission, is_even ? "" : "--gres=none");
  std::string usual = srun_command(submission, "--gpus-per-node=" + cards);
  if (is_even) return usual;
  // 22.05 refuses that for a node with more than the mean, and 24.11 never starts the other form.
  return fmt::format("{} || [ -e {} ] || {}", usual,
                     shell_quote(SubmissionFolder(submission.folder()).journal(0)),
                     srun_command(submission, "--gpus=" + cards));
}

// The shell outlives the signals that are meant for the worker.
std::string rank_script(const Submission& submission) {
  std::string text = "case $SLURMD_NODENAME in\n";
  int index = 0;
  for (const std::vector<JobTask>& job : submission.jobs) {
    text += fmt::format("  {}) job={}; export {}={} ;;\n", shell_quote(setting_of(job, kNodeKey)),
                        index++, kMemoryVariable, setting_of(job, kMemoryKey));
  }
  return text + fmt::format(
                    "esac\ntrap : HUP INT TERM USR1 USR2\n{0} job {1} \"$job\"\n"
                    "echo $? >{1}/\"$job\".exit\n",
                    shell_quote(submission.program), shell_quote(submission.folder()));
}

// The step must outlive the runner, and Ctrl-C is not for it.
void start_step(const Submission& submission) {
  std::vector<std::string> variables = os::environment();
  std::erase_if(variables, is_of_the_layout);
  std::vector<const char*> pointers;
  pointers.reserve(variables.size() + 1);
  for (const std::string& entry : variables) pointers.push_back(entry.c_str());
  pointers.push_back(nullptr);
  const std::string script =
      fmt::format("({{ {0}; }} >>{1}/output.log 2>&1; echo $? >{1}/step.exit) &",
                  step_command(submission), shell_quote(submission.folder()));
  const pid_t shell = os::spawn({.program = "/bin/sh",
                                 .argv = {"sh", "-c", script},
                                 .environment = pointers.data(),
                                 .descriptors = {-1, -1, -1},
                                 .own_session = true});
  if (shell < 0) os::throw_errno("start srun");
  ::waitpid(shell, nullptr, 0);
}

JobStatuses exits_in(const SubmissionFolder& folder) {
  JobStatuses statuses;
  for (const std::string& file : os::list_folder(folder.path())) {
    const auto index =
        file.ends_with(".exit") ? parse_integer(split(file, '.').front()) : std::nullopt;
    const std::string code = index ? os::read_file(folder.file(file)).value_or("") : "";
    if (code.empty()) continue;
    statuses[static_cast<int>(*index)] = {
        .phase = JobStatus::Phase::kOver,
        .words = fmt::format("ended with exit code {}", trim(code))};
  }
  return statuses;
}

}  // namespace muster::slurm

#include "formats/htcondor/commands.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "base/strings.h"
#include "os/path.h"
#include "os/process.h"
#include "places/htcondor/settings.h"

namespace muster::htcondor {
namespace {

constexpr auto kThreadCounts = std::to_array<const char*>(
    {"CUBACORES", "GOMAXPROCS", "JULIA_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS",
     "OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "PYTHON_CPU_COUNT",
     "ROOT_MAX_THREADS", "TF_NUM_THREADS"});

// For a job that will not be started in this process's environment.
void add_inherited(const JobOrder& order, Variables& env) {
  for (const std::string& entry : os::environment()) {
    const std::string name = entry.substr(0, entry.find('='));
    if (is_inherited(order, name) && !is_musters(name) && name != "PWD")
      offer(env, name, entry.substr(name.size() + 1));
  }
}

bool is_remote(const Job& job, const SourceOptions& options) {
  if (options.place != Destination::kPool || !job.may_transfer) return false;
  return job.order.transfer.is_wanted || options.pool_shares_no_files ||
         job.find("should_transfer_files") != nullptr ||
         (options.uses_containers && !job.image.empty());
}

void fit_htcondor(const Job& job, const SourceOptions& options, Variables& commands) {
  if (!options.uses_containers && !job.image.empty()) {
    std::erase_if(commands, [](const auto& command) {
      const std::string& key = command.first;
      return key == "universe" || key.starts_with("docker_") || key.starts_with("container_");
    });
  }
  commands.emplace_back("should_transfer_files", is_remote(job, options) ? "YES" : "NO");
  std::vector<std::string> urls = job.order.transfer.inputs;
  std::erase_if(urls, [](const std::string& input) { return !is_url(input); });
  if (!urls.empty()) commands.emplace_back("transfer_input_files", join(urls, ", "));
}

void enter_container(Command& command, const JobOrder& order, const std::string& scratch) {
  if (order.transfer.is_wanted) command.cwd = scratch;
  if (order.transfer.takes_executable && order.transfer.is_wanted) {
    command.argv.front() = os::join_path(scratch, os::name_of(order.executable));
  } else if (order.transfer.takes_executable &&
             !os::path_inside(os::normal_path(order.executable), command.cwd)) {
    command.container.mounts.push_back(order.executable);
  }
  add_inherited(order, command.env);
}

// Where the job arrives, the paths of the command's inputs and of its folder are led to their
// copies. Other paths below the initial folder must stay as they are, for a site may mount them.
void prepare_remote(Command& command, JobOrder& order, const std::string& scratch) {
  order.is_remote = true;
  command.cwd = scratch;
  command.inputs.clear();
  const auto send = [&](std::string& path) {
    command.inputs.push_back(path = os::normal_path(path));
  };
  if (order.transfer.takes_executable) send(order.executable);
  if (!order.input.empty()) send(order.input);
  for (const std::string& input : order.transfer.inputs) {
    order.sources.push_back(is_url(input) ? input : os::join_path(order.initial_folder, input));
    if (!is_url(input)) send(order.sources.back());
  }
  command.argv.front() = order.executable;
  add_inherited(order, command.env);
  order.inherited = {"*"};  // The pool or the image has set the whole environment.
  order.output = order.error = order.log = "";
  order.transfer.remaps.clear();
}

}  // namespace

Command stated_command(const Job& job, const Terms& terms, const SourceOptions& options,
                       std::vector<std::string> inputs) {
  Command command{.argv = {job.order.executable},
                  .env = job.environment,
                  .cwd = job.order.initial_folder,
                  .inputs = std::move(inputs),
                  .starter = {kStarterCommand},
                  .place_settings = terms.place_settings};
  command.argv.insert(command.argv.end(), job.arguments.begin(), job.arguments.end());
  if (!job.image.empty()) command.container = {job.image, options.site.mounts};
  if (options.place == Destination::kPool)
    fit_htcondor(job, options, command.place_settings[kName]);
  return command;
}

void prepare_to_start(Command& command, const Job& job, const SourceOptions& options,
                      const std::string& task_folder, int cpus) {
  JobOrder order = job.order;
  const std::string scratch = scratch_folder(task_folder);
  offer(command.env, "_CONDOR_SCRATCH_DIR", scratch);
  offer(command.env, "_CONDOR_JOB_AD", os::join_path(scratch, kJobAdFile));
  offer(command.env, "_CONDOR_JOB_IWD", order.transfer.is_wanted ? scratch : order.initial_folder);
  for (const char* name : kThreadCounts) {
    if (!is_inherited(order, name) || !os::variable(name))
      offer(command.env, name, std::to_string(cpus));
  }
  if (is_remote(job, options)) {
    prepare_remote(command, order, scratch);
  } else if (options.uses_containers && !job.image.empty() && options.place != Destination::kPool) {
    enter_container(command, order, scratch);
  }
  order.program = command.argv.front();
  for (const auto& [name, value] : command.env) order.variables.push_back(name);
  std::ranges::move(encode(order), std::back_inserter(command.starter));
}

}  // namespace muster::htcondor

#include "places/slurm/task_world.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/strings.h"
#include "os/process.h"
#include "places/slurm/stand_ins.h"
#include "text/shell.h"
#include "worker/supervisor/signal_mark.h"

namespace muster::slurm {
namespace {

// Beyond any cluster's own ids, and within 32 bits.
constexpr uint64_t kFirstOwnId = 1'000'000'000;

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view start) { return name.starts_with(start); });
}

bool tells_of_ranks(std::string_view name) {
  return starts_with_any(name, {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_PROCID", "SLURM_LOCALID",
                                "SLURM_GTIDS", "SLURM_TASK_PID", "SLURM_STEP_ID", "SLURM_STEPID",
                                "SLURM_STEP_NODELIST", "SLURM_STEP_NUM_", "SLURM_STEP_TASKS_"});
}

bool tells_of_array(std::string_view name) { return name.starts_with("SLURM_ARRAY_"); }

bool tells_of_cards(std::string_view name) {
  return name == "SLURM_JOB_GPUS" || name == "SLURM_STEP_GPUS" || name == "SLURM_GPUS_ON_NODE";
}

// A task cannot be rid of what it inherits, so these are given to the tasks that are to have them.
bool may_be_hidden(std::string_view name) {
  return tells_of_ranks(name) || tells_of_array(name) || tells_of_cards(name) ||
         name == "SLURM_TRES_PER_TASK";
}

}  // namespace

struct TaskWorld::View {
  Environment own;                       // On top of what is inherited.
  std::set<std::string> kept_from_srun;  // For the rest, srun gets the job's values.
  std::vector<std::string> before_srun;  // These three are shell commands.
  std::vector<std::string> for_ranks;
  std::vector<std::string> for_sole_rank;

  void hide(bool (*is_meant)(std::string_view)) {
    std::erase_if(own, [&](const auto& entry) { return is_meant(entry.first); });
  }
  void set(const std::string& name, const std::string& value, std::vector<std::string>& commands) {
    own[name] = value;
    commands.push_back(fmt::format("export {}={}", name, shell_quote(value)));
  }
};

TaskWorld::Environment TaskWorld::job_environment() {
  Environment job;
  for (const std::string& entry : os::environment()) {
    const size_t equals = entry.find('=');
    if (equals != kNowhere && starts_with_any(entry, {"SLURM_", "SRUN_", "MUSTER_SLURM_"}))
      job[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  // A run inside a task.
  if (job.contains(kRealId) && job[kOwnId] == job["SLURM_JOB_ID"])
    job["SLURM_JOB_ID"] = job["SLURM_JOBID"] = job[kRealId];
  return job;
}

std::string TaskWorld::variable(const std::string& name) const {
  const auto found = job_.find(name);
  return found != job_.end() ? found->second : "";
}

void TaskWorld::install(const std::string& run_dir) {
  for (const auto& [name, value] : job_) {
    if (may_be_hidden(name)) ::unsetenv(name.c_str());
  }
  stand_ins_ = write_stand_ins(run_dir);
  ::setenv("PATH", path_with(stand_ins_, os::search_path()).c_str(), 1);
}

std::string TaskWorld::own_id(TaskId task) const {
  return std::to_string(kFirstOwnId + (digest(options_.name) % kFirstOwnId + task) % kFirstOwnId);
}

std::string TaskWorld::mark_of(TaskId task) const {
  return fmt::format("{}/{}.srun", options_.marks, task);
}

bool TaskWorld::has_ranks(const Request& request) const {
  const bool job_has_ranks = parse_integer(variable("SLURM_NTASKS")) > 1;
  return request.ranks > 1 || request.nodes > 1 ||
         (job_has_ranks && options_.company != Company::kSideBySide);
}

// The real srun takes only the real id. A PATH cannot name a folder with a colon in it.
bool TaskWorld::reaches_stand_ins(const Command& command) const {
  const auto names_real = [](const std::string& word) { return word.find("/srun") != kNowhere; };
  return stand_ins_.find(':') == kNowhere && std::ranges::none_of(command.argv, names_real);
}

// Whatever workers there are to be, the command starts them itself.
void TaskWorld::hide_ranks(const Request& request, View& view) const {
  view.hide(tells_of_ranks);
  view.own["SLURM_TASKS_PER_NODE"] = std::to_string(request.cpus);  // The slots of mpirun.
  if (request.gpu.count > 1) view.for_sole_rank.emplace_back("unset SLURM_NTASKS");
}

void TaskWorld::give_own_id(TaskId task, View& view) const {
  for (const char* name : {"SLURM_JOB_ID", "SLURM_JOBID"})
    view.set(name, own_id(task), view.for_ranks);
  view.hide(tells_of_array);
  for (const auto& [name, value] : job_) {
    if (tells_of_array(name)) view.for_ranks.push_back("unset " + name);
  }
}

void TaskWorld::give_own_share(const Order& order, View& view) const {
  const Request& request = order.start.allocation.request;
  std::vector<std::string>& commands = view.for_sole_rank;
  for (const char* name : {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "SLURM_JOB_CPUS_PER_NODE"})
    view.set(name, std::to_string(request.cpus), commands);
  view.own.erase("SLURM_TRES_PER_TASK");
  if (request.memory > Bytes{} && job_.contains("SLURM_MEM_PER_NODE"))
    view.set("SLURM_MEM_PER_NODE", std::to_string(request.memory.mebibytes()), commands);
  const Variables& env = order.command.env;
  const auto cards = std::ranges::find(env, "CUDA_VISIBLE_DEVICES", &Variables::value_type::first);
  if (cards != env.end()) view.hide(tells_of_cards);
  if (cards != env.end() && request.gpu.is_wanted())
    view.set("SLURM_GPUS_ON_NODE", std::to_string(request.gpu.count), commands);

  // With several nodes, or from the login node, srun is how a task gets there. Slurm shares those
  // out.
  if (parse_integer(variable("SLURM_JOB_NUM_NODES")) > 1 || !job_.contains("SLURM_NODEID")) {
    commands.clear();
    return;
  }
  if (cards != env.end() && request.gpu.is_wanted())
    view.for_ranks.push_back("export CUDA_VISIBLE_DEVICES=" + shell_quote(cards->second));
  // A step that asks for CPUs waits for whole cores, or else is bound to those of the others. One
  // that overlaps all of the job starts at once, as does a task without srun.
  view.kept_from_srun = {"SLURM_MEM_PER_NODE"};
  view.before_srun.emplace_back(
      "unset SLURM_CPUS_PER_TASK SRUN_CPUS_PER_TASK SLURM_TRES_PER_TASK SLURM_EXACT "
      "SLURM_EXCLUSIVE; export SLURM_OVERLAP=1 SLURM_NTASKS=1 SLURM_NPROCS=1; shares=yes");
}

// In an allocation that was not made for the task.
void TaskWorld::give_own_ranks(const Request& request, View& view) const {
  const int nodes = std::max(request.nodes, 1);
  const int ranks = std::max(request.ranks, 1);
  view.hide(
      [](std::string_view name) { return tells_of_ranks(name) || name == "SLURM_TRES_PER_TASK"; });
  for (const auto& [name, number] : {std::pair("SLURM_NTASKS", nodes * ranks),
                                     {"SLURM_NPROCS", nodes * ranks},
                                     {"SLURM_NTASKS_PER_NODE", ranks},
                                     {"SLURM_NNODES", nodes},
                                     {"SLURM_JOB_NUM_NODES", nodes},
                                     {"SLURM_CPUS_PER_TASK", request.cpus_per_rank()},
                                     {"SRUN_CPUS_PER_TASK", request.cpus_per_rank()}}) {
    view.own[name] = std::to_string(number);
    view.kept_from_srun.insert(name);
  }
  view.kept_from_srun.insert("SLURM_TRES_PER_TASK");
}

void TaskWorld::give_own_hosts(const std::vector<std::string>& hosts, View& view) {
  const std::string list = join(hosts, ",");
  for (const char* name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST"})
    view.set(name, list, view.for_ranks);
  for (const char* name : {"SLURM_JOB_NUM_NODES", "SLURM_NNODES"})
    view.set(name, std::to_string(hosts.size()), view.for_ranks);
  view.before_srun.push_back(
      fmt::format("export SLURM_OVERLAP=1; options=(--nodelist={})", shell_quote(list)));
}

void TaskWorld::adapt(Order& order) const {
  View view;
  for (const auto& [name, value] : job_) {
    if (may_be_hidden(name)) view.own[name] = value;
  }
  const Request& request = order.start.allocation.request;
  const bool is_own_format =
      order.is_in_job ? !order.command.is_job_script : order.command.starter.empty();
  if (is_own_format && !has_ranks(request)) {
    hide_ranks(request, view);
    if (options_.company == Company::kSideBySide) give_own_share(order, view);
  } else if (is_own_format && options_.company == Company::kSideBySide &&
             (request.ranks > 0 || !order.hosts.empty())) {
    give_own_ranks(request, view);
  }
  if (!order.hosts.empty()) give_own_hosts(order.hosts, view);
  if (is_own_format && options_.company != Company::kNone) {
    if (reaches_stand_ins(order.command)) {
      give_own_id(order.task, view);
    } else {
      view.own["SLURM_JOB_NAME"] = "interactive";  // Frameworks then do not go by the id.
    }
  }

  std::vector<std::string> setup;
  for (const auto& [name, value] : job_) {
    const auto own = view.own.find(name);
    const bool differs = own != view.own.end() ? own->second != value : may_be_hidden(name);
    if (differs && !view.kept_from_srun.contains(name))
      setup.push_back(fmt::format("export {}={}", name, shell_quote(value)));
  }
  setup.insert(setup.end(), view.before_srun.begin(), view.before_srun.end());
  if (!options_.marks.empty()) setup.push_back("mark=" + shell_quote(mark_of(order.task)));
  setup.push_back(fmt::format(
      "signalled={} for_ranks={} for_sole_rank={}", shell_quote(signal_mark_of(order)),
      shell_quote(join(view.for_ranks, "; ")), shell_quote(join(view.for_sole_rank, "; "))));

  const std::string real_id = variable("SLURM_JOB_ID");
  view.own[kOwnId] = view.own.try_emplace("SLURM_JOB_ID", real_id).first->second;
  view.own[kRealId] = real_id;
  view.own[kBeforeSrun] = join(setup, "; ");
  Variables& env = order.command.env;
  for (auto& [name, value] : env) {
    if (name == "PATH" && order.command.container.image.empty())
      value = path_with(stand_ins_, value);
  }
  for (const auto& [name, value] : view.own) offer(env, name, value);
  order.relay = {"srun", {stand_ins_ + "/" + kSignalScript, real_id}};
}

}  // namespace muster::slurm

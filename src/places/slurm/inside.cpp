#include "places/slurm/inside.h"

#include <fcntl.h>

#include <csignal>
#include <cstdlib>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/process.h"
#include "os/process_table.h"
#include "os/token.h"
#include "places/slurm/allocation.h"
#include "places/slurm/client.h"
#include "places/slurm/interruptions.h"
#include "places/slurm/sbatch.h"
#include "places/slurm/task_world.h"

namespace muster::slurm {
namespace {

// The first number of a list such as "8(x2),4".
std::optional<int64_t> number_in(const char* variable) {
  const std::string text = os::variable(variable).value_or("");
  const auto number = parse_integer(std::string_view(text).substr(0, text.find_first_of("(,")));
  return number > 0 ? number : std::nullopt;
}

// What a task or an srun has started keeps to its node, but for a shell on a terminal.
bool has_all_nodes(int nodes) {
  constexpr int64_t kFirstSpecialStep = 0xfffffff0;  // Such as that of salloc's own shell.
  const auto step = parse_integer(os::variable("SLURM_STEP_ID").value_or(""));
  const bool is_in_step = step >= 0 && step < kFirstSpecialStep;
  return os::own_attempt().empty() && (!is_in_step || (os::variable("SLURM_PTY_PORT") &&
                                                       number_in("SLURM_STEP_NUM_NODES") == nodes));
}

TaskWorld world_for(const JobSetting& setting) {
  if (!setting.is_job_script) {
    ::setenv("SLURM_EXPORT_ENV", "ALL", 1);
    // Some releases of srun do not inherit it otherwise.
    if (const auto cpus = os::variable("SLURM_CPUS_PER_TASK"))
      ::setenv("SRUN_CPUS_PER_TASK", cpus->c_str(), 0);
  }
  using Company = TaskWorld::Company;
  const bool has_lanes = setting.manifest.lanes > 1 || setting.manifest.is_for_workers;
  const Company company = has_lanes                ? Company::kSideBySide
                          : setting.task_count > 1 ? Company::kInTurn
                                                   : Company::kNone;
  return {TaskWorld::job_environment(), {company, setting.folder.name(), setting.scratch}};
}

class InsideJob : public JobSide {
 public:
  explicit InsideJob(const JobSetting& setting)
      : output_(setting.folder.output()),
        output_read_(os::size_of(output_)),
        world_(world_for(setting)) {
    world_.install(setting.manifest.run_dir);
  }

  void adapt(Order& order) override { world_.adapt(order); }

  // The controller is asked only after a step, which has cost it several calls already.
  std::optional<Interruption> interruption_of(const Order& order, const Outcome& outcome) override {
    if (is_being_ended()) return Interruption();
    const std::string output = os::read_tail(order.dir + "/stderr.log", kLogTail) + "\n" +
                               os::read_tail(order.dir + "/stdout.log", kLogTail);
    if (outcome.exit_code != 0 &&
        output.find("allocation for job " + world_.own_id(order.task)) != kNowhere) {
      return Interruption{Interruption::Reach::kAttempt, Ending::kGivenUp,
                          "its srun is not the one on the task's PATH, and so cannot run in a "
                          "bundle; pass --bundle 1"};
    }
    std::optional<Interruption> of_step = end_of_step_in(output, claim_.alias);
    const std::optional<std::string> mark = os::read_file(world_.mark_of(order.task));
    if (mark) os::remove_file(world_.mark_of(order.task));
    if (mark || of_step || order.command.is_job_script ||
        !world_.reaches_stand_ins(order.command)) {
      if (auto of_job = interruption_in_standing(ask(kStandingFields))) return of_job;
    }
    if (!of_step || of_step->ending != Ending::kCancelled) return of_step;
    // A task may end its own step, and srun ends the other ranks once one has failed.
    const bool is_from_outside =
        outcome.exit_code == 0 ? mark.value_or("").empty() : outcome.exit_code == 128 + SIGKILL;
    return is_from_outside ? of_step : std::nullopt;
  }

  std::optional<Duration> time_limit() override {
    const std::string rows = ask("TimeLimit:|");
    for (const std::string_view row : split(rows, '\n')) {
      if (row.starts_with("UNLIMITED|")) return kNoLimit;
      if (row.ends_with('|')) return parse_time(row.substr(0, row.size() - 1));
    }
    return std::nullopt;
  }

  std::optional<Duration> time_left() override {
    const std::string rows = ask("EndTime:|,TimeLimit:|");
    const auto fields = split(split(rows, '\n').front(), '|');
    if (fields.size() <= 2 || parse_time(trim(fields[1])).value_or(kNoLimit) >= kNoLimit)
      return std::nullopt;
    const auto end = parse_integer(trim(fields[0]));
    if (!end) return std::nullopt;
    return std::max(Timestamp(std::chrono::seconds(*end)) - os::wall_clock(), Duration());
  }

  std::optional<int> requeue() override {
    const bool has_worked =
        slurm::call({.argv = {"scontrol", "requeue", claim_.job}, .limit = kQueryPatience}).is_ok();
    return has_worked ? std::optional(0) : std::nullopt;
  }

 private:
  static constexpr int64_t kLogTail = 256 << 10;
  static constexpr Duration kNoLimit = std::chrono::days(365);

  std::string ask(std::string_view fields) const {
    return list_queue({.argv = {"--jobs=" + claim_.job, fmt::format("--Format={}", fields)}}, "")
        .out;
  }

  bool is_being_ended() {
    const os::Fd file = os::try_open(output_, O_RDONLY);
    const int64_t size = file ? os::size_of(file.get()) : 0;
    if (size <= output_read_) return false;
    const std::string text = os::read_at(file.get(), output_read_, size - output_read_);
    output_read_ += static_cast<int64_t>(text.rfind('\n') + 1);
    return tells_of_job_s_end(text, claim_.alias);
  }

  job_record::Claim claim_ = own_job();
  std::string output_;
  int64_t output_read_;  // What is there at first may be of the job's earlier start.
  TaskWorld world_;
};

}  // namespace

job_record::Claim own_job() {
  const std::string number = os::variable("SLURM_JOB_ID").value_or("?");
  const auto array = os::variable("SLURM_ARRAY_JOB_ID");
  return {.job = array ? *array + "_" + os::variable("SLURM_ARRAY_TASK_ID").value_or("") : number,
          .host = os::variable("SLURMD_NODENAME").value_or(os::Host::here().name),
          .alias = number};
}

std::unique_ptr<JobSide> enter_job(const JobSetting& setting) {
  return std::make_unique<InsideJob>(setting);
}

std::optional<NodeAllocation> own_allocation() {
  if (!os::variable("SLURM_JOB_ID")) return std::nullopt;
  NodeAllocation allocation{.nodes =
                                static_cast<int>(number_in("SLURM_JOB_NUM_NODES").value_or(1))};
  auto cpus = number_in("SLURM_CPUS_ON_NODE");
  if (!cpus) cpus = number_in("SLURM_JOB_CPUS_PER_NODE");
  if (cpus) allocation.cpus = static_cast<int>(*cpus);
  if (const auto mebibytes = number_in("SLURM_MEM_PER_NODE")) {
    allocation.memory = Bytes{*mebibytes << 20};
  } else if (const auto each = number_in("SLURM_MEM_PER_CPU"); each && cpus) {
    allocation.memory = Bytes{*each * *cpus << 20};
  }
  allocation.has_gpus = os::variable("SLURM_JOB_GPUS") || os::variable("SLURM_STEP_GPUS") ||
                        os::variable("SLURM_GPUS_ON_NODE");
  allocation.job = os::variable("SLURM_JOB_ID").value_or("");
  if (allocation.nodes > 1 && has_all_nodes(allocation.nodes)) allocation.place = kAllocationName;
  allocation.share_out = [job = TaskWorld::job_environment()](const std::string& run_dir) {
    TaskWorld world(job, {TaskWorld::Company::kSideBySide, os::new_token()});
    world.install(run_dir);
    return [world](Order& order) { world.adapt(order); };
  };
  return allocation;
}

}  // namespace muster::slurm

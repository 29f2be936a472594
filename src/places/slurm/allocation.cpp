#include "places/slurm/allocation.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/filesystem.h"
#include "os/folder_entries.h"
#include "os/process.h"
#include "places/cluster/cluster_place.h"
#include "places/slurm/client.h"
#include "places/slurm/inside.h"
#include "places/slurm/layout.h"
#include "places/slurm/states.h"
#include "places/slurm/worker_step.h"

namespace muster::slurm {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStepPatience = 2min;

os::Answer ask_slurm(std::vector<std::string> argv, const std::stop_token& stop) {
  return slurm::call({.argv = std::move(argv), .limit = kQueryPatience, .stop = stop});
}

std::vector<std::string> hosts_in(const std::string& list, const std::stop_token& stop) {
  const os::Answer answer = ask_slurm({"scontrol", "show", "hostnames", list}, stop);
  std::vector<std::string> hosts;
  for (const std::string_view line : split(answer.is_ok() ? answer.out : "", '\n')) {
    if (!line.empty()) hosts.emplace_back(line);
  }
  return hosts;
}

std::vector<Machine> own_machines(const std::stop_token& stop) {
  const os::Answer answer = ask_slurm(
      {"scontrol", "--details", "show", "job", os::variable("SLURM_JOB_ID").value_or("")}, stop);
  const std::vector<LikeNodes> layout = layout_in(answer.out);
  const auto differ = [](const LikeNodes& a, const LikeNodes& b) { return a.cards != b.cards; };
  const bool is_even = std::ranges::adjacent_find(layout, differ) == layout.end();
  std::vector<Machine> machines;
  for (const LikeNodes& nodes : layout) {
    for (const std::string& node : hosts_in(nodes.names, stop)) {
      machines.push_back({.name = node,
                          .cards = nodes.cards,
                          .settings = {{kNodeKey, node},
                                       {kMemoryKey, std::to_string(nodes.mebibytes)},
                                       {kCardsKey, std::to_string(nodes.cards)},
                                       {kStepKey, is_even ? "" : node}}});
    }
  }
  if (machines.empty() && !stop.stop_requested()) {
    throw UsageError(fmt::format("Slurm does not name the nodes of this allocation{}",
                                 answer.is_ok() ? "" : ": " + answer.complaint()),
                     "--on local keeps to this machine");
  }
  std::ranges::sort(machines, natural_less, &Machine::name);
  return machines;
}

// A worker's id is JOB/NODE.
std::string job_in(std::string_view id) { return std::string(id.substr(0, id.find('/'))); }

// What Slurm says of one allocation.
struct Standing {
  std::optional<JobStatus> end;
  std::vector<std::string> nodes;
  std::string step_names;
  bool takes_steps = false;
};

// Throws Error if Slurm does not answer.
Standing standing_of(const std::string& job, const std::stop_token& stop) {
  const os::Answer listed =
      list_queue({.argv = {"--format=%A|%T|%N"}, .limit = kQueryPatience, .stop = stop}, "");
  if (!listed.is_ok()) throw Error(listed.complaint());
  for (const std::string_view row : split(listed.out, '\n')) {
    const auto fields = split(row, '|');
    if (fields.size() != 3 || fields[0] != job) continue;
    JobStatus status = status_of(fields[1], "");
    if (status.phase == JobStatus::Phase::kOver) return {std::move(status)};
    if (status.phase != JobStatus::Phase::kRunning)
      return {JobStatus{
          .phase = JobStatus::Phase::kOver, .words = "was requeued", .ending = Ending::kLost}};
    const os::Answer steps =
        ask_slurm({"squeue", "--noheader", "--steps", "--jobs=" + job, "--format=%j"}, stop);
    if (!steps.is_ok()) throw Error(steps.complaint());
    return {std::nullopt, hosts_in(std::string(fields[2]), stop), steps.out,
            fields[1] != "COMPLETING"};
  }
  return {};
}

class AllocationSteps : public Cluster {
 public:
  std::string name() const override { return kAllocationName; }
  std::string title() const override { return "Slurm"; }
  bool spans_nodes() const override { return false; }
  bool may_vary(const Command&, const std::string& key) const override { return key != kStepKey; }

  std::optional<SiteLimits> limits(const SiteSettings&,
                                   const std::stop_token& stop) const override {
    SiteLimits limits{.most_jobs = INT32_MAX, .machines = own_machines(stop)};
    std::optional<int> fewest;
    for (const Machine& machine : limits.machines) {
      if (machine.cards > 0) fewest = std::min(fewest.value_or(INT32_MAX), machine.cards);
    }
    limits.cards_of_node = [fewest](const Variables&) { return fewest; };
    return limits;
  }

  std::string describe(const Submission& submission) const override {
    return fmt::format("{}\n# rank.sh:\n{}", step_command(submission), rank_script(submission));
  }

  Receipt submit(const Delivery& delivery, const std::stop_token& stop) const override {
    const SubmissionFolder folder(delivery.submission.folder());
    os::write_file(folder.file("rank.sh"), rank_script(delivery.submission));
    start_step(delivery.submission);
    const auto has_begun = [&] {
      os::refresh_folder(folder.path());
      return std::ranges::any_of(os::list_folder(folder.path()), [](const std::string& file) {
        return file.ends_with(".journal") || file.ends_with(".exit");
      });
    };
    for (const Instant limit = os::now() + kStepPatience;
         !has_begun() && os::now() < limit && !stop.stop_requested();)
      std::this_thread::sleep_for(20ms);
    return {Receipt::Verdict::kAccepted, os::variable("SLURM_JOB_ID").value_or("")};
  }

  Report query(const std::vector<Question>& questions, const std::stop_token& stop) const override {
    Report report;
    std::map<std::string, Standing> standings;
    for (const Question& question : questions) {
      JobStatuses& statuses = report.statuses[question.name];
      statuses = exits_in(SubmissionFolder(question.folder));
      for (const auto& [index, job] : question.jobs) {
        const std::string number =
            job_in(job.claimant.empty() && !question.sent.empty() ? question.sent.front().id
                                                                  : job.claimant);
        try {
          if (!standings.contains(number)) standings[number] = standing_of(number, stop);
        } catch (const Error& error) {
          return {error.what()};
        }
        if (auto status = status_in(standings[number], question.name, job.claimant))
          statuses.try_emplace(index, std::move(*status));
      }
    }
    return report;
  }

  JobStatuses glance(const SubmissionFolder& folder) override { return exits_in(folder); }

  // A worker leaves when its mailbox says so or is gone. The job is the user's.
  bool cancel(const std::vector<std::string>&, const std::vector<Sent>&,
              const std::stop_token&) const override {
    return true;
  }

  std::string id_of(const Sent& sent, int, int) const override { return sent.id; }

  job_record::Claim own_job(const std::string&) const override {
    job_record::Claim claim = slurm::own_job();
    claim.job = fmt::format("{}/{}", claim.alias, claim.host);
    return claim;
  }
  std::optional<int> own_cpus() const override {
    return own_allocation().value_or(NodeAllocation()).cpus;
  }
  std::optional<Bytes> own_memory() const override {
    const int64_t mebibytes = parse_integer(os::variable(kMemoryVariable).value_or("")).value_or(0);
    return mebibytes > 0 ? std::optional(Bytes{mebibytes << 20}) : std::nullopt;
  }
  // Only a step's first node is told beforehand. Without cgroups, children are signalled first.
  Duration signal_lag() const override {
    const bool has_cgroup =
        os::read_file("/proc/self/cgroup").value_or("").find("/step_") != kNowhere;
    return has_cgroup ? Cluster::signal_lag() : 300ms;
  }
  bool shares_jobs() const override { return true; }

  bool may_have_cards() const override {
    return own_allocation().value_or(NodeAllocation()).has_gpus;
  }

  // To its tasks, a worker's node is a job of its own.
  std::unique_ptr<JobSide> enter_job(const JobSetting& setting) const override {
    for (const std::string& entry : os::environment()) {
      if (is_of_the_layout(entry)) ::unsetenv(entry.substr(0, entry.find('=')).c_str());
    }
    for (const char* name : {"SLURM_JOB_NUM_NODES", "SLURM_NNODES"}) ::setenv(name, "1", 1);
    ::unsetenv(kMemoryVariable);
    ::setenv("SLURM_NODEID", "0", 1);
    return slurm::enter_job(setting);
  }

 private:
  static std::optional<JobStatus> status_in(const Standing& standing, const std::string& submission,
                                            const std::string& claimant) {
    // However the allocation has ended, that is no fault of a worker that came too late for it.
    if (claimant.empty() && !standing.takes_steps)
      return JobStatus{
          .phase = JobStatus::Phase::kOver, .words = "has ended", .ending = Ending::kCancelled};
    if (standing.end) return standing.end;
    if (standing.step_names.find("." + submission + "\n") == kNowhere) return std::nullopt;
    const std::string node = claimant.substr(claimant.find('/') + 1);
    if (claimant.empty() || standing.nodes.empty() || std::ranges::count(standing.nodes, node) > 0)
      return JobStatus{.phase = JobStatus::Phase::kRunning};
    return status_of("NODE_FAIL", "");
  }
};

}  // namespace

Place allocation_place() {
  Place place = cluster_place([] { return std::make_unique<AllocationSteps>(); });
  place.program = "srun";
  place.needs_workers = place.is_allocation = true;
  return place;
}

}  // namespace muster::slurm

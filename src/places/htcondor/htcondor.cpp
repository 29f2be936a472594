#include "places/htcondor/htcondor.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/secrets.h"
#include "base/strings.h"
#include "os/call.h"
#include "os/path.h"
#include "os/process.h"
#include "os/process_table.h"
#include "places/cluster/cluster_place.h"
#include "places/cluster/protocol/saved_environment.h"
#include "places/htcondor/description.h"
#include "places/htcondor/event_log.h"
#include "places/htcondor/inside.h"
#include "places/htcondor/needed_folders.h"
#include "places/htcondor/settings.h"
#include "text/shell.h"

namespace muster::htcondor {
namespace {

using Verdict = Receipt::Verdict;

constexpr int kMostJobs = 100'000;
constexpr size_t kMostIdsInACall = 2000;

os::Answer call_pool(std::vector<std::string> argv, const std::stop_token& stop, int lock = -1) {
  return os::call({.argv = std::move(argv),
                   .limit = std::chrono::seconds(60),
                   .awaits_helpers = true,
                   .held = lock,
                   .stop = stop});
}

// A job that no machine can hold would be idle for ever, and HTCondor would not say so. A pool that
// does not answer, or has no machines just now, gets the benefit of the doubt.
std::optional<std::string> lack_of_memory(Bytes wanted, const std::stop_token& stop) {
  const os::Answer answer = call_pool(
      {"condor_status", "-constraint", "DynamicSlot =!= true", "-af", "TotalSlotMemory ?: Memory"},
      stop);
  int64_t most = 0;
  for (const std::string_view line : split(answer.out, '\n'))
    most = std::max(most, parse_integer(trim(line)).value_or(0));
  if (!answer.is_ok() || most == 0 || wanted.mebibytes() <= most) return std::nullopt;
  return "no machine of the pool has more than " + format_bytes(Bytes{most << 20});
}

// What HTCondor sets for a job of its own.
bool is_of_a_job(std::string_view name) {
  return name == "CUDA_VISIBLE_DEVICES" || name.starts_with("_CONDOR_");
}

std::vector<std::string> submit_arguments(const Submission& submission, bool waits) {
  if (!waits) return {"condor_submit", "-terse", submission.folder() + "/job.sub"};
  return {"condor_submit_dag",
          "-force",
          "-usedagdir",
          "-notification",
          "never",
          "-batch-name",
          submission.title,
          "-append",
          fmt::format("+MusterSubmission = \"{}\"", submission.name),
          submission.folder() + "/job.dag"};
}

Receipt receipt_for(const os::Answer& answer, bool is_dag) {
  std::string id;
  for (const std::string_view line : split(answer.out, '\n')) {
    const size_t at = is_dag ? line.find("to cluster ") : 0;
    if (at == std::string_view::npos) continue;
    const std::string_view rest = line.substr(is_dag ? at + 11 : 0);
    if (const auto number = parse_integer(rest.substr(0, rest.find('.'))))
      id = std::to_string(*number);
  }
  // The id of a DAG is that of its DAGMan job, and says nothing of its node's.
  if (answer.is_ok() && !id.empty()) return {Verdict::kAccepted, is_dag ? id + ".0" : id};

  const std::string text = to_lower(answer.err + answer.out);
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  const auto verdict = [&] {
    if (!answer.exit_code || answer.is_ok()) return Verdict::kMaybe;
    if (has("max_jobs_per_owner") || has("max_jobs_submitted")) return Verdict::kLater;
    if (has("can't find address") || has("failed to connect")) return Verdict::kLater;
    if (has("timed out") || has("timeout") ||
        has("failed to commit job submission into the queue.\n\n"))
      return Verdict::kMaybe;
    return Verdict::kRefused;
  }();
  return {verdict, answer.complaint()};
}

// From SUBMISSION, UNIVERSE, CLUSTER, PROC, STATUS, HOLD-CODE, REJECTION and HOLD-REASON.
void take_row(const std::vector<std::string_view>& fields, Report& report) {
  constexpr std::string_view kSchedulerUniverse = "7";
  JobStatuses& statuses = report.statuses[std::string(fields[0])];
  const std::string id = fmt::format("{}.{}", fields[2], fields[3]);
  const int job = fields[1] == kSchedulerUniverse
                      ? -1
                      : static_cast<int>(parse_integer(fields[3]).value_or(-1));
  JobStatus status{.phase = JobStatus::Phase::kRunning};
  if (fields[4] == "5")
    status = held_status(static_cast<int>(parse_integer(fields[5]).value_or(0)), fields[7]);
  if (fields[4] == "1") {
    status = {.words = trim(fields[6]) == "no match found"
                           ? fmt::format("waits: no free slot meets its requirements; see "
                                         "'condor_q -better-analyze {}'",
                                         id)
                       : fields[6] == "undefined"
                           ? "waits for a slot"
                           : fmt::format("waits for a slot ({})", trim(fields[6]))};
  }
  status.id = id;
  // The event log tells sooner and better of a job that runs or ends.
  statuses[status.phase == JobStatus::Phase::kRunning ? -1 : job] = std::move(status);
}

class InsidePool : public JobSide {
 public:
  std::optional<int> requeue() override { return kAgainExitCode; }
  // A DAG would take one job's failure for that of all.
  int exit_code_after_failure(int) const override { return 0; }
};

class Htcondor : public Cluster {
 public:
  std::string name() const override { return kName; }
  std::string title() const override { return "HTCondor"; }
  bool spans_nodes() const override { return false; }

  void add_inputs(const Campaign& campaign, const Task& task, Command& command) const override {
    add_needed_folders(campaign, task, command);
  }

  // HTCondor can give each job of a cluster its own name and attributes.
  bool may_vary(const Command& command, const std::string& key) const override {
    return !command.starter.empty() && (key.starts_with('+') || key == "batch_name");
  }

  std::optional<SiteLimits> limits(const SiteSettings&, const std::stop_token&) const override {
    return SiteLimits{.most_jobs = kMostJobs, .bundles_short_tasks = false};
  }

  Variables with_defaults(const Variables& defaults, const Variables& own,
                          const JobTask& task) const override {
    return htcondor::with_defaults(defaults, own, task);
  }

  void avoid_hosts(const std::vector<std::string>& hosts, Variables& settings) const override {
    std::vector<std::string> terms;
    if (const auto own = setting_in(settings, "requirements")) terms.push_back("(" + *own + ")");
    for (const std::string& host : hosts)
      terms.push_back(
          fmt::format(R"(TARGET.Machine != "{0}" && !regexp("^{0}[.]", TARGET.Machine))", host));
    set_setting(settings, "requirements", join(terms, " && "));
  }

  bool sends_files(const JobTask& job_task, const Variables& settings) const override {
    const std::string transfer =
        to_lower(setting_in(settings, "should_transfer_files").value_or(""));
    const std::string universe = to_lower(setting_in(settings, "universe").value_or(""));
    // A container sees only its own folder.
    const bool is_contained = !job_task.order().command.container.image.empty() ||
                              universe == "docker" || universe == "container";
    return transfer == "yes" || transfer == "true" || transfer == "if_needed" ||
           (is_contained && transfer.empty());
  }

  void complete(Submission& submission) const override {
    if (submission.request.nodes > 1)
      throw Error("a task on HTCondor has one node; 'nodes' needs --on slurm");
    if (sends_files(submission.sample(), submission.settings))
      submission.travels_from = travel_root(submission);
    const std::string image = submission.sample().order().command.container.image;
    if (!image.empty() && !setting_in(submission.settings, "docker_image")) {
      const bool is_bare_name = !image.starts_with('/') && image.find("://") == std::string::npos;
      submission.settings.emplace(submission.settings.begin(), "container_image",
                                  is_bare_name ? "docker://" + image : image);
    }
    for (std::vector<JobTask>& job : submission.jobs) {
      for (JobTask& job_task : job) {
        for (Order& order : job_task.orders) order.command.container = {};
      }
    }
    submit_file(submission);
  }

  std::string describe(const Submission& submission) const override {
    const bool waits = !submission.after.empty();
    std::vector<std::string> words = submit_arguments(submission, waits);
    for (std::string& word : words) word = shell_quote(word);
    std::string text = fmt::format("{}\n# job.sub:\n{}# job.sh:\n{}", join(words, " "),
                                   submit_file(submission), job_script(submission));
    if (waits)
      text += fmt::format("# job.dag:\n{}# wait.sh:\n{}", dag_file(), waiting_script(submission));
    return text;
  }

  Receipt submit(const Delivery& delivery, const std::stop_token& stop) const override {
    const Submission& submission = delivery.submission;
    if (submission.sample().is_resized()) {
      if (auto lack = lack_of_memory(submission.request.memory, stop))
        return {Verdict::kRefused, std::move(*lack)};
    }
    const std::string folder = submission.folder();
    const bool waits = !delivery.after.empty();
    const std::string text = submit_file(submission);
    os::write_with_mode(folder + "/job.sub", text, mask_secrets(text) == text ? 0644 : 0600);
    os::write_with_mode(folder + "/job.sh", job_script(submission), 0755);
    append_to_file(os::join_path(folder, kEventLog), "");
    if (waits) {
      os::write_file(folder + "/job.dag", dag_file());
      os::write_file(folder + "/dag.config", dag_config());
      os::write_with_mode(folder + "/wait.sh", waiting_script(submission), 0755);
    }
    if (submission.travels_from) {
      for (const std::vector<JobTask>& job : submission.jobs)
        os::make_folders(job.front().order().dir);
    } else {
      // Not by `getenv`, which some pools forbid, and which shows every secret in condor_q.
      save_environment(folder, is_of_a_job);
    }
    return receipt_for(call_pool(submit_arguments(submission, waits), stop, delivery.lock), waits);
  }

  Report query(const std::vector<Question>&, const std::stop_token& stop) const override {
    const os::Answer answer =
        call_pool({"condor_q", "-constraint", "MusterSubmission =!= undefined", "-af:t",
                   "MusterSubmission", "JobUniverse", "ClusterId", "ProcId", "JobStatus",
                   "HoldReasonCode", "LastRejMatchReason", "HoldReason"},
                  stop);
    if (!answer.is_ok()) return {answer.complaint()};
    Report report{.is_partial = true};
    for (const std::string_view line : split(answer.out, '\n')) {
      if (const auto fields = split(line, '\t'); fields.size() >= 8) take_row(fields, report);
    }
    return report;
  }

  bool cancel(const std::vector<std::string>& ids, const std::vector<Sent>&,
              const std::stop_token& stop) const override {
    bool has_worked = true;
    for (std::set<std::string> left(ids.begin(), ids.end()); !left.empty();) {
      std::vector<std::string> argv = {"condor_rm"};
      while (!left.empty() && argv.size() < kMostIdsInACall)
        argv.push_back(left.extract(left.begin()).value());
      // condor_rm also fails for a job that has just left the queue.
      const os::Answer answer = call_pool(std::move(argv), stop);
      has_worked &= answer.is_ok() || receipt_for(answer, false).verdict == Verdict::kRefused;
    }
    return has_worked;
  }

  std::string id_of(const Sent& sent, int job, int) const override {
    return sent.id.ends_with(".0") ? "" : fmt::format("{}.{}", sent.id, job);
  }

  JobStatuses glance(const SubmissionFolder& folder) override {
    int64_t& offset = offsets_[folder.name()];
    const os::Fd log = os::try_open(folder.file(kEventLog), O_RDONLY);
    const int64_t size = log ? os::size_of(log.get()) : 0;
    if (size <= offset) return {};
    const std::string bytes = os::read_at(log.get(), offset, size - offset);
    std::string_view text = bytes;
    JobStatuses statuses;
    take_events(text, statuses);
    offset += std::ssize(bytes) - std::ssize(text);
    return statuses;
  }

  bool keeps(const SubmissionFolder& folder, const std::string& file) const override {
    // HTCondor still writes to a DAG's files, or waits for them, as the last jobs leave.
    if (os::exists(folder.file("job.dag"))) return file != "environment";
    const std::string text = file == "job.sub" ? os::read_file(folder.file(file)).value_or("") : "";
    return !text.empty() && mask_secrets(text) == text;
  }

  job_record::Claim own_job(const std::string& id) const override {
    return {id, os::Host::here().name, id};
  }
  std::optional<int> own_cpus() const override { return htcondor::own_cpus(); }

  std::unique_ptr<JobSide> enter_job(const JobSetting&) const override {
    ::setenv("PATH", "/usr/local/bin:/usr/bin:/bin", 0);  // Where no variables have come along.
    return std::make_unique<InsidePool>();
  }

 private:
  std::map<std::string, int64_t> offsets_;  // Into the event logs.
};

}  // namespace

std::unique_ptr<Cluster> make_cluster() { return std::make_unique<Htcondor>(); }

Place place() {
  Place place = cluster_place(make_cluster);
  place.program = "condor_submit";
  place.setting_key = setting_key;
  place.example_setting = "requirements: HasAvx2";
  place.own_allocation = own_allocation;
  return place;
}

}  // namespace muster::htcondor

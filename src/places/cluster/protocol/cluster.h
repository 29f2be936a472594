// What differs from one batch system to the next.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "model/campaign.h"
#include "places/cluster/protocol/job_journal.h"
#include "places/cluster/protocol/job_side.h"
#include "places/cluster/protocol/submission.h"

namespace muster {

// The most that one job can have. No value means no limit that is known.
struct JobLimits {
  std::optional<Duration> time;
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<Duration> cpu_time;  // Its CPUs times its time.

  void tighten(const JobLimits& other);
};

// A node that is to have one worker, which fills it.
struct Machine {
  std::string name;
  int cpus = 1;
  int cards = 0;
  Variables settings;  // Send a job there.
  // Whether a job with these settings could run there. Throws Error.
  std::function<bool(const Variables&)> suits = [](const Variables&) { return true; };
};

// The functions take the settings of a job.
struct SiteLimits {
  int most_jobs = 1000;  // In one submission.
  bool bundles_short_tasks = true;
  std::function<JobLimits(const Variables&)> of_job = [](const Variables&) { return JobLimits(); };
  // How many cards `gpus: all` stands for. Nothing if that is not known.
  std::function<std::optional<int>(const Variables&)> cards_of_node = [](const Variables&) {
    return std::optional(1);
  };
  // Amends the settings so that the job's cards are large enough. Throws Error if none is.
  std::function<void(const GpuRequest&, Variables&)> choose_cards = [](const GpuRequest&,
                                                                       Variables&) {};
  std::function<bool(const Variables&)> gives_whole_nodes = [](const Variables&) { return false; };
  std::vector<Machine> machines;  // Only where all of them are the user's to fill.
};

struct JobStatus {
  enum class Phase { kWaiting, kHeld, kRunning, kOver };

  Phase phase = Phase::kWaiting;
  std::string id;
  std::string words;  // Why the job waits, is held or is over.
  std::string host;
  // Once the job is over: what that means for an open attempt. kExited if the cluster gives no
  // cause.
  Ending ending = Ending::kExited;
  bool needs_attention = false;  // The job will wait for ever unless someone acts.
  bool can_never_start = false;  // The job asks for more than the site gives.
  bool needs_removal = false;    // The job is over, but still in the queue.
  bool is_unknown = false;       // The job is in a state that Muster does not know.
};

using JobStatuses = std::map<int, JobStatus>;

struct Question {
  struct Job {
    std::string claimant;  // The id in its journal, if it has one. No other job of its name counts.
    int64_t journal_size = 0;
    Instant pulse_at;  // When it last showed life, if it has a claimant.
  };

  std::string name;  // Of the submission.
  std::vector<Sent> sent;
  std::map<int, Job> jobs;  // The jobs that still have tasks.
  std::string folder;
};

struct Report {
  std::optional<std::string> failure;  // If set, the report says nothing of any job.
  std::map<std::string, JobStatuses> statuses;
  // Jobs may be missing from a list that is only partial. They are absent only if none of their
  // submission is listed.
  bool is_partial = false;
  std::vector<Question> asked;  // Filled in by the caller of Cluster::query().
};

struct Receipt {
  enum class Verdict {
    kAccepted,
    kMaybe,    // Look for the jobs in the queue before trying again.
    kUnclear,  // As kMaybe, but the answer may be a refusal in a site's own words.
    kLater,    // The cluster is out of reach, or closed for now.
    kTooMany,  // Fewer jobs may pass.
    kRefused,
  };

  Verdict verdict = Verdict::kMaybe;
  std::string text;  // The id, or what went wrong.
};

struct Delivery {
  const Submission& submission;
  int from = 0;
  int to = 0;
  std::vector<std::string> after;  // The ids of the submissions to wait for.
  int lock = -1;                   // To be held by the submitting command.
};

// The calls that take a stop token block, and are made on another thread than the rest.
class Cluster {
 public:
  virtual ~Cluster() = default;

  virtual std::string name() const = 0;  // As in Place.
  virtual std::string title() const = 0;
  virtual bool spans_nodes() const = 0;  // Whether one job can have several nodes.

  // Tells which run this is for. It comes before any call but those that are made inside a job.
  virtual void attach(const ExecutorContext&) {}

  // The names of the cluster's batches, and so of its submissions, begin with this.
  virtual std::string batch_mark() const { return name().substr(0, 1); }
  bool has_batch(std::string_view batch) const { return batch.starts_with(batch_mark()); }

  // Adds what else must reach the job, where no file system need be shared.
  virtual void add_inputs(const Campaign&, const Task&, Command&) const {}
  // Whether the jobs of one submission may differ in this setting.
  virtual bool may_vary(const Command&, const std::string& /*key*/) const { return false; }
  // Nothing if the cluster is out of reach.
  virtual std::optional<SiteLimits> limits(const SiteSettings& site,
                                           const std::stop_token& stop) const = 0;
  // A task's `own` settings, with those of the site's that contradict neither them nor the task.
  virtual Variables with_defaults(const Variables& defaults, const Variables& own,
                                  const JobTask& task) const;

  // Amends the settings so that a job goes to none of these hosts, if there is a way to say that.
  virtual void avoid_hosts(const std::vector<std::string>&, Variables& /*settings*/) const {}

  // Whether jobs like this one need their files sent along.
  virtual bool sends_files(const JobTask&, const Variables& /*settings*/) const { return false; }
  // Adjusts a planned submission to this cluster. Throws Error if it cannot be expressed.
  virtual void complete(Submission&) const {}
  virtual std::string describe(const Submission& submission) const = 0;  // Exactly, for a dry run.

  virtual Receipt submit(const Delivery& delivery, const std::stop_token& stop) const = 0;
  virtual Report query(const std::vector<Question>& questions,
                       const std::stop_token& stop) const = 0;
  virtual bool cancel(const std::vector<std::string>& ids, const std::vector<Sent>& all_sent,
                      const std::stop_token& stop) const = 0;

  // The id of one job, if that follows from its submission's.
  virtual std::string id_of(const Sent& sent, int job, int jobs) const = 0;
  // What the submission's files tell that is new since the last call.
  virtual JobStatuses glance(const SubmissionFolder&) { return {}; }
  // What the submission's files tell about why a job that called itself `alias` is over.
  virtual std::optional<JobStatus> post_mortem(const SubmissionFolder&,
                                               const std::string& /*alias*/) const {
    return std::nullopt;
  }

  // Whether a file of a submission is to stay once the run has no active task.
  virtual bool keeps(const SubmissionFolder&, const std::string& /*file*/) const { return false; }

  // Inside a job. `id` is what the job's script has passed on, if anything.
  virtual job_record::Claim own_job(const std::string& id) const = 0;
  // On this node. Nothing if the job has to take it that it got what it asked for.
  virtual std::optional<int> own_cpus() const = 0;
  virtual std::optional<Bytes> own_memory() const { return std::nullopt; }
  virtual bool may_have_cards() const { return true; }
  // Whether the cluster keeps everyone else off the cards that a job sees.
  virtual bool guards_cards() const { return true; }
  // How much later than its tasks a worker may get the signal that ends its job, unannounced.
  virtual Duration signal_lag() const { return std::chrono::milliseconds(100); }
  // Whether the workers of the user's other runs may be in the same job, with the same claim.
  virtual bool shares_jobs() const { return false; }
  virtual std::unique_ptr<JobSide> enter_job(const JobSetting& setting) const = 0;
};

// The start of a job's script, with the site's set-up lines.
std::string script_head(const Submission& submission);
std::string setup_lines(const Submission& submission);  // Those alone, for bash.

// The value of a setting, in any letter case.
std::optional<std::string> setting_in(const Variables& settings, std::string_view key);
bool is_off(std::string_view value);  // The setting is left out, and so is Muster's own.
// Replaces the setting, or adds it at the end.
void set_setting(Variables& settings, const std::string& key, std::string value);

}  // namespace muster

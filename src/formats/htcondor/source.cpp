#include "formats/htcondor/source.h"

#include <algorithm>
#include <unordered_map>

#include "base/mistake.h"
#include "formats/htcondor/commands.h"
#include "formats/htcondor/file_check.h"
#include "formats/htcondor/job_ad.h"
#include "formats/htcondor/job_inputs.h"
#include "formats/htcondor/job_queue.h"
#include "formats/htcondor/numbering.h"
#include "formats/htcondor/remarks.h"
#include "formats/htcondor/roster.h"
#include "os/path.h"

namespace muster::htcondor {
namespace {

class SubmitSource final : public TaskSource {
 public:
  SubmitSource(std::shared_ptr<const SourceFile> text, SourceOptions options)
      : text_(std::move(text)),
        options_(std::move(options)),
        name_(os::stem_of(text_->name)),
        home_(os::real_path(os::parent_of(text_->name))),
        files_(options_.place, options_.uses_containers) {}

  const std::string& name() const override { return name_; }
  const std::string& home() const override { return home_; }

  Campaign expand(const std::string& run_dir, Diagnostics& diagnostics) override {
    Campaign campaign;
    campaign.name = name_;
    campaign.home = home_;
    submission_ = submission_for(*text_, home_, run_dir, options_.is_dry_run);
    file_ = read_submit_file(text_, options_.additions, submission_, diagnostics);
    if (diagnostics.has_errors()) return campaign;
    campaign.own_files = file_->included;
    campaign.own_files.insert(campaign.own_files.begin(),
                              os::join_path(home_, os::name_of(text_->name)));

    Roster roster = roster_of(*file_);
    numbering_.emplace(submission_, roster);
    campaign.steps.push_back(
        {.name = "main",
         .assumed = roster.assumed,
         .span = file_->batches.empty() ? SourceSpan() : file_->batches.front().span});
    campaign.experiment_params = roster.names;
    check_metrics(roster, diagnostics);
    placer_.emplace(options_, submission_);
    attempt(diagnostics, [&] { add_tasks(roster, campaign, diagnostics); });
    remark_on_unused_macros(*file_, diagnostics);
    if (diagnostics.has_errors()) return campaign;
    remark_on_idle_settings(*file_, options_.place, options_.site, placer_->consulted(),
                            diagnostics);
    return campaign;
  }

  Command preview(const Campaign&, const Task& task, Diagnostics& diagnostics) override {
    Member& member = member_of(task);
    const Job job = job_of(member);
    if (!std::exchange(member.is_checked, true) && !has_succeeded(task.progress.state)) {
      files_.check(job, {diagnostics, options_.is_dry_run});
    }
    Command command = stated_command(job, *member.terms, options_, inputs_.of(job));
    std::erase_if(command.inputs,
                  [&](const std::string& path) { return files_.has_reported(path); });
    return command;
  }

  Command resolve(const Campaign& campaign, const Task& task, const Launch&) override {
    const Member& member = member_of(task);
    Job job = job_of(member);
    Command command = stated_command(job, *member.terms, options_, inputs_.of(job));
    job.order.ad = ad_of(job, submission_);
    job.order.site = placer_->site_attributes();
    prepare_to_start(command, job, options_, campaign.dir_of(task),
                     campaign.kind_of(task).request.cpus);
    return command;
  }

  std::unique_ptr<Generator> make_generator(Campaign& campaign) override {
    if (file_->batches.empty()) return nullptr;
    return std::make_unique<JobQueue>(
        campaign,
        JobQueue::Hooks{
            .record_numbers = [this] { numbering_->record(submission_); },
            .order_of = [this](const Task& task) { return job_of(member_of(task)).order; },
            .deliver = options_.deliver,
            .has_logs = has_logs_});
  }

 private:
  struct Member {
    Roster::Entry entry;
    const Terms* terms = nullptr;
    bool is_checked = false;
  };

  Member& member_of(const Task& task) { return members_.at(Key::of(task.params.packed())); }

  Job job_at(const Roster::Entry& entry, Diagnostics& diagnostics) const {
    const Batch& batch = file_->batches[entry.batch];
    const Position position = position_of(*file_, entry, numbering_->number_of(entry));
    Job job = make_job(*file_, batch, position, submission_, diagnostics);
    if (entry.place.process > 0)
      take_after(first_jobs_[batch.cluster], job, batch.span, diagnostics);
    return job;
  }

  Job job_of(const Member& member) const {
    Diagnostics told;  // expand() has reported these mistakes.
    return job_at(member.entry, told);
  }

  void add_tasks(Roster& roster, Campaign& campaign, Diagnostics& diagnostics) {
    members_.reserve(roster.entries.size());
    auto& spans = campaign.steps.front().setting_spans;
    for (size_t i = 0; i < roster.entries.size(); ++i) {
      const Job job = job_at(roster.entries[i], diagnostics);
      const Terms& terms = placer_->terms_for(job, campaign, {diagnostics, options_.is_dry_run});
      members_[Key::of(roster.params[i].packed())] = {roster.entries[i], &terms};
      campaign.tasks.push_back({.kind = terms.kind, .params = std::move(roster.params[i])});
      if (roster.entries[i].place.process == 0) first_jobs_.push_back(job);
      has_logs_ |= !job.order.log.empty();
      if (i > 0) continue;
      for (const auto& [setting, command] : {std::pair("cwd", "initialdir"),
                                             {"image", "docker_image"},
                                             {"image", "container_image"}}) {
        if (job.find(command) != nullptr) spans[setting] = job.span_of(command);
      }
    }
  }

  void check_metrics(const Roster& roster, Diagnostics& diagnostics) const {
    for (const MetricSpec& metric : options_.metrics) {
      if (!is_reserved(metric.name) && std::ranges::count(roster.names, metric.name) == 0) continue;
      diagnostics.error({}, "--metric: results have a column '{}' already", metric.name)
          .hint("choose another name");
    }
  }

  std::shared_ptr<const SourceFile> text_;
  SourceOptions options_;
  std::string name_;
  std::string home_;
  FileCheck files_;

  Submission submission_;
  JobInputs inputs_{submission_};
  std::unique_ptr<SubmitFile> file_;
  std::optional<Numbering> numbering_;
  std::optional<Placer> placer_;
  std::unordered_map<Key, Member> members_;
  std::vector<Job> first_jobs_;  // Of each cluster.
  bool has_logs_ = false;
};

}  // namespace

std::unique_ptr<TaskSource> make_source(std::shared_ptr<const SourceFile> file,
                                        SourceOptions options) {
  return std::make_unique<SubmitSource>(std::move(file), std::move(options));
}

}  // namespace muster::htcondor

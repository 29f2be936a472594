#include "places/cluster/job_sender.h"

#include <sys/stat.h>

#include <set>

#include <fmt/core.h>

#include "base/digest.h"
#include "os/path.h"
#include "os/process.h"

namespace muster {
namespace {

using Verdict = Receipt::Verdict;

// Jobs run a copy, since this program may be where they cannot see it, or be replaced meanwhile.
std::string copy_program(const os::OwnProgram& program, const std::string& run_dir) {
  const std::string bytes = os::read_file(program.path()).value_or("");
  std::string path = fmt::format("{}/muster-{:08x}", jobs_folder(run_dir), digest(bytes) >> 32);
  os::make_folders(os::parent_of(path));
  if (!os::exists(path)) os::replace_file(path, bytes);
  if (::chmod(path.c_str(), 0755) != 0) os::throw_errno("make executable", path);
  return path;
}

}  // namespace

int JobSender::jobs_at_cluster() const {
  size_t count = 0;
  for (const Question& question : tracker_.questions()) count += question.jobs.size();
  return static_cast<int>(count);
}

std::string JobSender::add(JobTask job_task) {
  if (batch_.empty())
    batch_ = fmt::format("{}{:010x}", link_.cluster->batch_mark(), os::random_number() >> 24);
  gathering_order_.push_back(job_task.task());
  gathered_[gathering_order_.back()] = std::move(job_task);
  return batch_;
}

void JobSender::note_adopted(TaskId task, JobPlace place) {
  bundler_.note(task, std::move(place));
  has_had_jobs_ = true;
}

void JobSender::give_back_unsent() {
  for (const auto& [task, job_task] : std::exchange(gathered_, {}))
    link_.events.push_back({task, Returned()});
  const bool first_may_be_there = std::exchange(is_calling_, false) || outbox_.doubt();
  if (first_may_be_there) outbox_.drop_first();
  for (; !outbox_.empty(); outbox_.drop_first()) first_in_outbox().give_back_unsent({});
}

Batch JobSender::new_batch(std::string name, std::string program) const {
  const ExecutorContext& context = link_.context;
  return {{.place = link_.cluster->name(),
           .run_dir = context.run_dir,
           .stands_alone = context.options.submits_ahead,
           .is_for_workers = link_.is_for_workers},
          std::move(name),
          context.campaign.name,
          std::move(program)};
}

void JobSender::seal_batch_if_due() {
  if (gathered_.empty() || !link_.limits || os::now() < link_.pace.next_batch()) return;
  link_.context.commit();
  if (program_.empty()) program_ = copy_program(own_program_, link_.context.run_dir);
  Batch batch = new_batch(std::exchange(batch_, ""), program_);
  for (const TaskId task : std::exchange(gathering_order_, {})) {
    if (auto entry = gathered_.extract(task)) batch.job_tasks.push_back(std::move(entry.mapped()));
  }
  PackedBatch packed = bundler_.pack(std::move(batch), *link_.cluster, link_.site,
                                     link_.limits.value_or(SiteLimits()));
  take_refusals(packed);
  for (Submission& submission : packed.submissions) {
    tracker_.add(submission);
    outbox_.add(std::move(submission));
  }
}

// As with the cluster's own refusal, no task has failed if nothing at all can be submitted.
void JobSender::take_refusals(const PackedBatch& packed) {
  const bool ends_launch = !has_had_jobs_ && packed.submissions.empty() && outbox_.empty();
  for (const auto& [tasks, reason] : packed.refused) {
    if (ends_launch && !refusal_) refusal_ = reason;
    const std::string text = reason.message + (reason.hint.empty() ? "" : "; ") + reason.hint;
    for (const TaskId task : tasks)
      link_.events.push_back({task, ends_launch ? Returned() : Returned{State::kFailed, text}});
  }
}

std::optional<Instant> JobSender::next_call() const {
  std::optional<Instant> next;
  if (may_send() || lacks_limits()) next = link_.pace.next_send();
  if (!gathered_.empty() && link_.limits)
    next = std::min(next.value_or(Instant::max()), link_.pace.next_batch());
  return next;
}

os::BackgroundCall::Work JobSender::take_due_call() {
  while (!outbox_.empty() && !first_in_outbox().has_tasks()) outbox_.drop_first();
  if (os::now() < link_.pace.next_send()) return nullptr;
  if (lacks_limits()) return learn_limits();
  return may_send() ? send() : nullptr;
}

os::BackgroundCall::Work JobSender::learn_limits() {
  return [this](const std::stop_token& stop) -> os::BackgroundCall::Completion {
    return [this, limits = link_.cluster->limits(link_.site, stop)] {
      if (limits) link_.limits = limits;
      link_.wants_limits = !link_.limits;
      if (!link_.limits) delay("it cannot be reached");
    };
  };
}

os::BackgroundCall::Work JobSender::send() {
  const std::shared_ptr<const Submission> submission = outbox_.all().front();
  std::set<std::string> awaited = submission->after;
  if (submission->at_once) awaited.insert(submission->name);  // For its earlier portions.
  std::vector<std::string> after;
  for (const std::string& name : awaited) {
    const SubmissionWatch& other = tracker_.watch_of(name);
    if (!other.has_tasks()) continue;
    for (const Sent& sent : other.sent()) after.push_back(sent.id);
  }
  is_calling_ = true;
  return [this, submission, after, portion = outbox_.next_portion(jobs_at_cluster())](
             const std::stop_token& stop) -> os::BackgroundCall::Completion {
    const os::Fd lock = await_submitters(link_.context.run_dir, stop);
    if (stop.stop_requested()) return nullptr;
    const Delivery delivery{*submission, portion.from, portion.to, after, lock.get()};
    return [this, portion, receipt = link_.cluster->submit(delivery, stop)] {
      is_calling_ = false;
      take_receipt(receipt, portion);
    };
  };
}

void JobSender::take_receipt(const Receipt& receipt, Outbox::Portion portion) {
  if (receipt.verdict == Verdict::kAccepted) return accept(receipt.text, portion);
  complaint_ = receipt.text;
  switch (outbox_.not_accepted(portion, receipt.verdict, jobs_at_cluster())) {
    case Outbox::Advice::kGoOn: return;
    case Outbox::Advice::kWait: return delay(complaint_);
    case Outbox::Advice::kGiveUp: return give_up();
    case Outbox::Advice::kLookUp: break;
  }
  if (receipt.verdict == Verdict::kMaybe) {
    link_.pace.hasten_query();
    delay(complaint_);
  } else {  // If the answer was a refusal, the user is waiting to hear that.
    link_.pace.query_at_once();
    link_.pace.held_off(os::now());
  }
}

void JobSender::settle_doubt(const Report& report) {
  const std::optional<Outbox::Portion> portion = outbox_.doubt();
  if (!portion) return;
  auto id = first_in_outbox().sign_of(portion->from, portion->to);
  const auto listed = report.statuses.find(outbox_.first().name);
  if (!id && report.is_partial && listed != report.statuses.end())
    id = listed->second.begin()->second.id;
  if (id) {
    accept(*id, *portion);
  } else if (outbox_.not_found() == Outbox::Advice::kGiveUp) {
    give_up();
  }
}

void JobSender::accept(const std::string& id, Outbox::Portion portion) {
  const int ours = jobs_at_cluster();
  first_in_outbox().note_sent({portion.from, portion.to, id});
  outbox_.accepted(portion, ours);
  has_had_jobs_ = true;
  is_delayed_ = false;
  link_.pace.submitted(os::now());
}

void JobSender::delay(const std::string& words) {
  link_.pace.held_off(os::now());
  is_delayed_ = true;
  const std::string message =
      fmt::format("{} takes no more jobs for now: {}", link_.cluster->title(), words);
  if (!std::exchange(has_told_of_delay_, true))
    link_.news.warnings.push_back({message, "Muster goes on trying"});
  for (const auto& submission : outbox_.all())
    tracker_.watch_of(submission->name).remark_on_unsent(message);
  for (const auto& [task, job_task] : gathered_) link_.news.remarks.push_back({task, "", message});
}

void JobSender::give_up() {
  std::string message = fmt::format("{} refuses the jobs of step '{}': {}", link_.cluster->title(),
                                    outbox_.first().sample().step, complaint_);
  const JobTask& sample = outbox_.first().sample();
  if (sample.is_resized()) {
    const Bytes memory = sample.order().start.allocation.request.memory;
    message = fmt::format("{} refuses a retry{}: {}", link_.cluster->title(),
                          memory > Bytes{} ? " with " + format_bytes(memory) + " of memory" : "",
                          complaint_);
  } else if (!has_had_jobs_) {
    refusal_ = {std::move(message),
                fmt::format("check what is asked for, and '{}:' in the campaign and in your "
                            "config file; --dry-run shows the submission",
                            link_.cluster->name())};
    return;
  }
  first_in_outbox().give_back_unsent({State::kFailed, std::move(message)});
  outbox_.drop_first();
}

}  // namespace muster

// The part of ClusterExecutor that gets tickets into the cluster's queue.

#include <sys/stat.h>

#include <set>

#include <fmt/core.h>

#include "base/digest.h"
#include "os/path.h"
#include "places/cluster/cluster_executor.h"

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

int ClusterExecutor::jobs_at_cluster() const {
  size_t count = 0;
  for (const Question& question : questions()) count += question.jobs.size();
  return static_cast<int>(count);
}

void ClusterExecutor::learn_limits() {
  call_.begin([this](const std::stop_token& stop) -> os::BackgroundCall::Sequel {
    return [this, limits = cluster_->limits(stop)] {
      limits_ = limits;
      if (!limits_) delay("it cannot be reached");
    };
  });
}

void ClusterExecutor::seal_batch() {
  options_.commit();
  if (program_.empty()) program_ = copy_program(own_program_, options_.run_dir);
  Batch batch{{.place = place_, .run_dir = options_.run_dir, .stands_alone = options_.stands_alone},
              std::exchange(batch_, ""),
              options_.campaign,
              program_};
  for (const TaskId task : std::exchange(gathering_order_, {})) {
    if (auto entry = gathered_.extract(task)) batch.tickets.push_back(std::move(entry.mapped()));
  }
  PackedBatch packed =
      bundler_.pack(std::move(batch), *cluster_, options_.site, limits_.value_or(SiteLimits()));
  for (auto& [task, reason] : packed.refused)
    news_.events.push_back({task, Returned{State::kFailed, std::move(reason)}});

  for (Submission& submission : packed.submissions) {
    JobWatch& fresh =
        watch(SubmissionFolder::create(submission), submission, submission.jobs.size());
    fresh.expect_sending();
    for (int job = 0; job < std::ssize(submission.jobs); ++job) {
      for (const JobTask& ticket : submission.jobs[job]) {
        const Order& order = ticket.order();
        places_[order.task] = {submission.name, job};
        fresh.take(job, order.task,
                   {.serial = ticket.progress.serial,
                    .time_to_end = order.grace + order.saves.value_or(SaveProtocol()).grace});
      }
    }
    outbox_.add(std::move(submission));
  }
}

void ClusterExecutor::send() {
  const std::shared_ptr<const Submission> submission = outbox_.all().front();
  std::set<std::string> awaited = submission->after;
  if (submission->at_once) awaited.insert(submission->name);  // Its earlier portions.
  std::vector<std::string> after;
  for (const std::string& name : awaited) {
    const JobWatch& other = watches_.at(name);
    if (!other.has_tasks()) continue;
    for (const Sent& sent : other.sent()) after.push_back(sent.id);
  }

  is_sending_ = true;
  call_.begin([this, submission, after, portion = outbox_.next_portion(jobs_at_cluster())](
                  const std::stop_token& stop) -> os::BackgroundCall::Sequel {
    const os::Fd lock = await_submitters(options_.run_dir, stop);
    if (stop.stop_requested()) return nullptr;
    const Delivery delivery{*submission, portion.from, portion.to, after, lock.get()};
    return [this, portion, receipt = cluster_->submit(delivery, stop)] {
      is_sending_ = false;
      take_receipt(receipt, portion);
    };
  });
}

void ClusterExecutor::take_receipt(const Receipt& receipt, Outbox::Portion portion) {
  if (receipt.verdict == Verdict::kAccepted) return accept(receipt.text, portion);
  complaint_ = receipt.text;
  switch (outbox_.not_accepted(portion, receipt.verdict, jobs_at_cluster())) {
    case Outbox::Advice::kGoOn: return;
    case Outbox::Advice::kWait: return delay(complaint_);
    case Outbox::Advice::kGiveUp: return give_up();
    case Outbox::Advice::kLookUp: break;
  }
  if (receipt.verdict == Verdict::kMaybe) {
    pace_.hasten_query();
    delay(complaint_);
  } else {  // If it is a refusal, someone is waiting to hear that.
    pace_.query_at_once();
    pace_.held_off(os::now());
  }
}

void ClusterExecutor::settle_doubt(const Report& report) {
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

void ClusterExecutor::accept(const std::string& id, Outbox::Portion portion) {
  const int ours = jobs_at_cluster();
  first_in_outbox().note_sent({portion.from, portion.to, id});
  outbox_.accepted(portion, ours);
  has_had_jobs_ = true;
  is_delayed_ = false;
  pace_.submitted(os::now());
}

void ClusterExecutor::delay(const std::string& words) {
  pace_.held_off(os::now());
  is_delayed_ = true;
  const std::string message =
      fmt::format("{} takes no more jobs for now: {}", title_of(place_), words);
  if (!std::exchange(has_told_of_delay_, true))
    news_.warnings.push_back({message, "Muster goes on trying"});
  for (const auto& submission : outbox_.all())
    watches_.at(submission->name).remark_on_unsent(message);
  for (const auto& [task, ticket] : gathered_) news_.remarks.push_back({task, "", message});
}

void ClusterExecutor::give_up() {
  std::string message = fmt::format("{} refuses the jobs of step '{}': {}", title_of(place_),
                                    outbox_.first().sample().step, complaint_);
  if (!has_had_jobs_) {
    refusal_ = std::move(message);
    return;
  }
  first_in_outbox().give_back_unsent({State::kFailed, std::move(message)});
  outbox_.drop_first();
}

}  // namespace muster

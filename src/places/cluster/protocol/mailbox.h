// The two files through which a runner and one worker talk. Each has one writer, who only appends.
// Nobody ever lists their folder, since a listing may be a minute old.
//
//   workers-PLACE/BATCH.ID.orders    from the runner: terms, then tasks and requests
//                 BATCH.ID.reports   from the worker: what it has, and what became of each task
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "places/cluster/protocol/job_task.h"
#include "places/place.h"

namespace muster {

// Names one handing over of a task. A task that comes back gets another.
using Ticket = uint64_t;

namespace mail {

struct Terms {
  Duration idle{};  // After so long without a task, the worker leaves.
  // The user's limits, in place of what the worker finds.
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  GpuOptions gpus;
  bool wants_cards = false;
};

struct Task {
  Ticket ticket = 0;
  JobTask job_task;
  int priority = 0;
  int cpu_share = 0;
  GpuWish gpu_wish = GpuWish::kStated;
  Duration time{};  // The task is not to start with less than this left.
};

struct Stop {
  Ticket ticket = 0;
  Urgency urgency = Urgency::kGentle;
};

struct Rating {
  std::string card;
  CardHealth health = CardHealth::kGood;
};

struct Dismissal {};  // The worker ends whatever it still has, and leaves.

struct Offer {
  std::string host;
  int cpus = 0;
  Bytes memory;
  std::vector<Card> cards;
  std::string why_no_cards;
};

// How long the worker can run tasks. An administrator may extend that.
struct Lease {
  Timestamp until;
  Duration length{};
};

struct News {
  Ticket ticket = 0;
  std::variant<AttemptStarted, AttemptEnded, Returned> what;
};

// The attempt takes no room any more. Its end follows once it has been judged.
struct Vacancy {
  Ticket ticket = 0;
};

// The worker starts nothing more.
struct Closing {
  bool is_out_of_time = false;
};

struct Farewell {};  // No task runs any more, and all that was not reported on has not started.

}  // namespace mail

using WorkerOrder =
    std::variant<mail::Terms, mail::Task, mail::Stop, mail::Rating, mail::Dismissal>;
using WorkerReport = std::variant<mail::Offer, mail::Lease, mail::News, mail::Vacancy, GpuReport,
                                  mail::Closing, mail::Farewell>;

// How often each side looks for the other's mail, and for how long a task may wait at a worker.
struct MailPace {
  Duration interval;
  Duration patience;
};
constexpr MailPace mail_pace_of(bool is_on_network) {
  using std::chrono::seconds;
  return {seconds(1), is_on_network ? seconds(16) : seconds(2)};
}

// As the reason of a worker's end.
inline constexpr std::string_view kLeftForWantOfTasks = "it had no task";

// How long before the end of a lease a task is asked to save.
Duration time_to_save(const SaveProtocol& saves, const mail::Lease& lease);

std::string workers_folder(const std::string& run_dir, const std::string& place);

class Mailbox {
 public:
  // `syncs` is for reports. An order that a power cut undoes is only given again.
  Mailbox(const std::string& folder, const std::string& batch, TaskId worker, bool syncs = false);

  void create(const mail::Terms& terms) const;
  void remove() const;
  // Completes a line that a crash has cut off at its very end, so that both sides agree on it.
  void close_last_order() const;
  const std::string& orders_path() const { return orders_; }

  // Mail counts only once it has been sent, in one write.
  void post(const WorkerOrder& order);
  void post(const WorkerReport& report);
  bool has_unsent() const { return !unsent_orders_.empty() || !unsent_reports_.empty(); }
  void send();

  // What is new. Nothing if the file is gone.
  std::optional<std::vector<WorkerOrder>> read_orders();
  std::optional<std::vector<WorkerReport>> read_reports();

 private:
  std::string orders_;
  std::string reports_;
  bool syncs_;
  int64_t orders_read_ = 0;
  int64_t reports_read_ = 0;
  std::string unsent_orders_;
  std::string unsent_reports_;
};

}  // namespace muster

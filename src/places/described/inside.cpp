#include "places/described/inside.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "base/strings.h"
#include "os/events.h"
#include "os/filesystem.h"
#include "places/described/cards.h"
#include "text/fields.h"

namespace muster::described {
namespace {

// The job's script has set all that a shell can name. Exported functions are among the rest.
void restore_other_variables(const SubmissionFolder& folder) {
  const std::string text = os::read_file(folder.file("environment")).value_or("");
  for (const std::string_view entry : split(text, '\0')) {
    const size_t equals = entry.find('=');
    if (equals == kNowhere || is_identifier(entry.substr(0, equals))) continue;
    ::setenv(std::string(entry.substr(0, equals)).c_str(),
             std::string(entry.substr(equals + 1)).c_str(), 0);
  }
}

std::string time_note(const SubmissionFolder& folder, const std::string& id) {
  return folder.file("time-" + id);
}

class InsideJob : public JobSide {
 public:
  InsideJob(const JobSetting& setting, const JobTerms& terms)
      : terms_(terms), is_worker_(setting.manifest.is_for_workers) {
    restore_other_variables(setting.folder);
    note_time(setting.folder);
    cards_ = take_cards(terms);
  }
  InsideJob(const InsideJob&) = delete;
  InsideJob& operator=(const InsideJob&) = delete;
  ~InsideJob() override {
    if (warning_) ::timer_delete(*warning_);
  }

  // The job warns itself of its end, since a cluster's signal would reach the tasks too.
  void adapt(Order& order) override {
    const std::optional<Duration> left = remaining();
    if (!order.saves || !left || warning_ || is_worker_) return;
    const Duration delay =
        std::max<Duration>(*left - std::min(order.saves->grace, *left / 2), Duration(1));
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGUSR1;
    timer_t timer{};
    if (::timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
    warning_ = timer;
    const itimerspec due{.it_value = {delay.count() / 1'000'000, delay.count() % 1'000'000 * 1000}};
    ::timer_settime(timer, 0, &due, nullptr);
  }

  // Nobody has asked the job to stop the attempt, so the cluster has signalled its supervisor.
  std::optional<Interruption> interruption_of(const Order&, const Outcome& outcome) override {
    return outcome.ending == Ending::kCancelled ? std::optional(Interruption()) : std::nullopt;
  }

  std::optional<Duration> time_left() override { return remaining(); }
  std::optional<int> requeue() override { return terms_.requeue_code; }
  // A task's own code may be an order to the cluster, as 99 and 100 are to Grid Engine.
  int exit_code_after_failure(int) const override { return 1; }

 private:
  std::optional<Duration> remaining() const {
    if (!terms_.time_limit) return std::nullopt;
    return std::max(terms_.began + *terms_.time_limit - os::wall_clock(), Duration());
  }

  // As a span from the file's own time, so that only the file server's clock counts.
  void note_time(const SubmissionFolder& folder) const {
    const std::optional<Duration> left = remaining();
    if (!left) return;
    // The cluster's clock has run during its prolog too.
    const Duration doubt = pulse_of(os::is_on_network(folder.path())).interval +
                           std::min<Duration>(*left / 20, std::chrono::minutes(1));
    os::write_file(time_note(folder, terms_.id), FieldWriter("time")
                                                     .integer("job", terms_.index)
                                                     .integer("span", (*left - doubt).count())
                                                     .line());
  }

  JobTerms terms_;
  bool is_worker_;  // A worker keeps to time_left() by itself.
  std::vector<os::Fd> cards_;
  std::optional<timer_t> warning_;
};

}  // namespace

std::unique_ptr<JobSide> enter(const JobSetting& setting, const JobTerms& terms) {
  return std::make_unique<InsideJob>(setting, terms);
}

bool has_used_its_time(const SubmissionFolder& folder, const std::string& id) {
  const std::string path = time_note(folder, id);
  const std::string line = os::read_file(path).value_or("");
  const FieldReader note(line);
  const std::optional<int64_t> span = note.integer("span");
  const std::chrono::nanoseconds lived(os::modified_ns(folder.journal(note.get<int>("job"))) -
                                       os::modified_ns(path));
  return span && std::chrono::duration_cast<Duration>(lived) >= Duration(*span);
}

}  // namespace muster::described

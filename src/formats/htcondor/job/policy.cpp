#include "formats/htcondor/job/policy.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "formats/htcondor/classad/evaluator.h"

namespace muster::htcondor {
namespace {

using classad::Value;

enum JobStatus { kIdle = 1, kRunning = 2, kHeld = 5 };

constexpr int64_t kHour = 3600;
constexpr int64_t kLongestHold = kHour * 24 * 7;
constexpr auto kPeriodic =
    std::to_array<std::string_view>({"PeriodicHold", "PeriodicRemove", "PeriodicVacate",
                                     "AllowedExecuteDuration", "AllowedJobDuration"});

}  // namespace

Policy::Policy(classad::Ad ad, const JobHistory& history, int64_t now) : ad_(std::move(ad)) {
  count(history);
  set("JobStatus", kIdle);
  set("EnteredCurrentStatus", now);
}

void Policy::set(std::string_view attribute, int64_t number) {
  ad_.set(attribute, Value::integer(number));
}

void Policy::count(const JobHistory& history) {
  for (const char* name : {"NumJobStarts", "NumShadowStarts", "JobRunCount"})
    set(name, history.starts);
  set("NumJobCompletions", history.completions);
  set("NumHolds", history.holds);
  set("RemoteWallClockTime", history.seconds_run);
}

void Policy::started(const JobHistory& history, int64_t now) {
  count(history);
  set("JobStatus", kRunning);
  for (const char* name : {"EnteredCurrentStatus", "JobCurrentStartDate",
                           "JobCurrentStartExecutingDate", "JobStartDate", "ShadowBday"})
    set(name, now);
  started_at_ = executing_since_ = now;
  earlier_seconds_ = history.seconds_run;
}

void Policy::still_runs(int64_t now) {
  set("RemoteWallClockTime", earlier_seconds_ + now - started_at_.value_or(now));
}

void Policy::uses_cpu(Duration user, Duration system) {
  ad_.set("RemoteUserCpu", Value::real(to_seconds(user)));
  ad_.set("RemoteSysCpu", Value::real(to_seconds(system)));
}

void Policy::uses_memory(Bytes memory) {
  const int64_t kibibytes = std::max(memory.count / 1024, integer("ResidentSetSize").value_or(0));
  for (const char* name : {"ResidentSetSize", "ImageSize"}) set(name, kibibytes);
  set("MemoryUsage", Bytes{kibibytes * 1024}.mebibytes());
}

void Policy::exited(const Termination& termination, const JobHistory& history) {
  count(history);
  ad_.set("ExitBySignal", Value::boolean(termination.signal != 0));
  set(termination.signal != 0 ? "ExitSignal" : "ExitCode",
      termination.signal != 0 ? termination.signal : termination.exit_code);
  uses_cpu(termination.user, termination.system);
}

std::optional<int64_t> Policy::integer(std::string_view attribute) const {
  return classad::evaluate_attribute(attribute, {&ad_}).whole_number();
}

std::string Policy::text(std::string_view attribute) const {
  return classad::evaluate_attribute(attribute, {&ad_}).text();
}

bool Policy::is_periodic() const {
  return std::ranges::any_of(kPeriodic,
                             [&](std::string_view name) { return ad_.find(name) != nullptr; });
}

bool Policy::asks_for_usage() const {
  return std::ranges::any_of(ad_.attributes(), [](const auto& attribute) {
    const auto mentions = [&](const char* name) {
      return classad::mentions(attribute.second, name);
    };
    return mentions("MemoryUsage") || mentions("ResidentSetSize") || mentions("ImageSize") ||
           mentions("RemoteUserCpu") || mentions("RemoteSysCpu");
  });
}

bool Policy::is_true(std::string_view attribute, int64_t now) const {
  return classad::evaluate_attribute(attribute, {.my = &ad_, .now = now}).is_true();
}

Hold Policy::cause(const std::string& attribute, std::string_view command, int64_t now) const {
  const Value reason = classad::evaluate_attribute(attribute + "Reason", {.my = &ad_, .now = now});
  return {Hold::Code::kPolicy,
          reason.as_string() != nullptr
              ? reason.text()
              : fmt::format("{} is true: {}", command, ad_.find(attribute)->text()),
          integer(attribute + "SubCode").value_or(0)};
}

std::optional<Policy::Action> Policy::periodic_action(int64_t now) const {
  using Kind = Action::Kind;
  if (is_true("PeriodicHold", now))
    return Action{Kind::kHold, cause("PeriodicHold", "periodic_hold", now)};
  if (is_true("PeriodicRemove", now))
    return Action{Kind::kRemove, cause("PeriodicRemove", "periodic_remove", now)};
  if (!started_at_) return std::nullopt;
  if (is_true("PeriodicVacate", now))
    return Action{Kind::kVacate, cause("PeriodicVacate", "periodic_vacate", now)};
  if (const auto limit = integer("AllowedJobDuration"); limit && now - *started_at_ > *limit) {
    return Action{Kind::kHold,
                  {Hold::Code::kJobDuration,
                   fmt::format("it ran over its allowed_job_duration of {}s", *limit)}};
  }
  if (const auto limit = integer("AllowedExecuteDuration");
      limit && now - executing_since_ > *limit) {
    return Action{Kind::kHold,
                  {Hold::Code::kExecuteDuration,
                   fmt::format("it ran over its allowed_execute_duration of {}s", *limit)}};
  }
  return std::nullopt;
}

std::optional<Hold> Policy::hold_on_exit(int64_t now) const {
  return is_true("OnExitHold", now) ? std::optional(cause("OnExitHold", "on_exit_hold", now))
                                    : std::nullopt;
}

bool Policy::leaves_on_exit(int64_t now) const {
  return classad::evaluate_attribute("OnExitRemove", {.my = &ad_, .now = now}).truth() != false;
}

// Nothing but the time changes for a held job, so its future can be worked out.
std::optional<int64_t> Policy::release_after(const Hold& hold, const JobHistory& history,
                                             int64_t now) {
  if (!ad_.find("PeriodicRelease")) return std::nullopt;
  count(history);
  set("JobStatus", kHeld);
  set("EnteredCurrentStatus", now);
  set("HoldReasonCode", hold.code());
  set("HoldReasonSubCode", hold.subcode());
  ad_.set("HoldReason", Value::string(hold.what()));
  for (int64_t wait = 0; wait <= kLongestHold; wait += wait < kHour ? 1 : 60) {
    if (is_true("PeriodicRemove", now + wait)) break;
    if (is_true("PeriodicRelease", now + wait)) return now + wait;
  }
  return std::nullopt;
}

}  // namespace muster::htcondor

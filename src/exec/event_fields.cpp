#include "exec/event_fields.h"

namespace muster {
namespace {

std::optional<int64_t> unless_zero(int64_t number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

}  // namespace

void write_start(FieldWriter& fields, const AttemptStarted& start) {
  const Request& request = start.allocation.request;
  fields.integer("serial", start.serial).integer("at", start.at.time_since_epoch().count());
  fields.integer("fingerprint", static_cast<int64_t>(start.fingerprint));
  fields.integer("cpus", request.cpus).integer("memory", unless_zero(request.memory.count));
  fields.integer("exclusive", unless_zero(request.exclusive ? 1 : 0));
  fields.integer("ports", unless_zero(request.ports));
  fields.integer("first_port", unless_zero(start.allocation.first_port));
}

AttemptStarted read_start(const FieldReader& fields) {
  return {.serial = fields.get<uint32_t>("serial"),
          .at = Timestamp(Duration(fields.get<int64_t>("at"))),
          .fingerprint = fields.get<uint64_t>("fingerprint"),
          .allocation = {.request = {.cpus = fields.get<int>("cpus"),
                                     .memory = {fields.get<int64_t>("memory")},
                                     .ports = fields.get<int>("ports"),
                                     .exclusive = fields.get<bool>("exclusive")},
                         .first_port = fields.get<int>("first_port")}};
}

void write_end(FieldWriter& fields, const AttemptEnded& end) {
  const Outcome& outcome = end.outcome;
  fields.integer("serial", end.serial).integer("at", outcome.at.time_since_epoch().count());
  fields.text("ending", name_of(outcome.ending)).integer("exit_code", outcome.exit_code);
  fields.integer("signal", unless_zero(outcome.signal));
  if (outcome.cpu_time) fields.integer("cpu_time", outcome.cpu_time->count());
  if (outcome.peak_memory) fields.integer("peak_memory", outcome.peak_memory->count);
  if (!outcome.reason.empty()) fields.text("reason", outcome.reason);
}

AttemptEnded read_end(const FieldReader& fields) {
  Outcome outcome{.ending = parse_ending(fields.text("ending")).value_or(Ending::kLost),
                  .at = Timestamp(Duration(fields.get<int64_t>("at"))),
                  .signal = fields.get<int>("signal"),
                  .reason = fields.text("reason")};
  if (const auto code = fields.integer("exit_code")) outcome.exit_code = static_cast<int>(*code);
  if (const auto time = fields.integer("cpu_time")) outcome.cpu_time = Duration(*time);
  if (const auto peak = fields.integer("peak_memory")) outcome.peak_memory = Bytes{*peak};
  return {fields.get<uint32_t>("serial"), std::move(outcome)};
}

}  // namespace muster

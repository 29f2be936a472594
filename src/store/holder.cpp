#include "store/holder.h"

#include <unistd.h>

#include <fmt/core.h>

#include "base/unicode.h"
#include "os/events.h"
#include "os/process.h"
#include "text/fields.h"

namespace muster {

Holder Holder::this_process() {
  return {.user = os::user_name(),
          .host = os::Host::here(),
          .process = os::find_process(::getpid()).value_or(os::Process{::getpid()}),
          .since = os::wall_clock()};
}

Holder Holder::decode(std::string_view text) {
  const FieldReader fields(text.substr(0, text.find('\n')));
  return {.user = fields.text("user"),
          .host = {fields.text("host"), fields.text("boot"), fields.text("pid_space")},
          .process = {fields.get<pid_t>("pid"), fields.get<uint64_t>("pid_started")},
          .since = Timestamp(Duration(fields.get<int64_t>("since")))};
}

std::string Holder::encode() const {
  FieldWriter fields("runner");
  fields.text("user", user).text("host", host.name).text("boot", host.boot);
  fields.text("pid_space", host.pid_space).integer("pid", process.pid);
  fields.integer("pid_started", process.started).integer("since", since.time_since_epoch().count());
  return fields.line() + "\n";
}

std::string Holder::describe() const {
  if (process.pid == 0) return "another muster process";
  return printable(fmt::format("{}, pid {} on {}, for {}", user, process.pid, host.name,
                               format_duration(os::wall_clock() - since)));
}

}  // namespace muster

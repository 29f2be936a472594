#include "store/holder.h"

#include <unistd.h>

#include <fmt/core.h>

#include "base/unicode.h"
#include "os/events.h"
#include "os/process.h"
#include "probe/process_fields.h"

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
          .host = read_host(fields),
          .process = read_process(fields),
          .since = Timestamp(Duration(fields.get<int64_t>("since")))};
}

std::string Holder::encode() const {
  FieldWriter fields("runner");
  write_process(fields.text("user", user), host, process);
  fields.integer("since", since.time_since_epoch().count());
  return fields.line() + "\n";
}

std::string Holder::describe() const {
  if (process.pid == 0) return "another muster process";
  return printable(fmt::format("{}, pid {} on {}, for {}", user, process.pid, host.name,
                               format_duration(os::wall_clock() - since)));
}

}  // namespace muster

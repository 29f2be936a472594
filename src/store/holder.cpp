#include "store/holder.h"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "base/unicode.h"
#include "os/events.h"
#include "os/process.h"
#include "probe/process_fields.h"

namespace muster {

Holder Holder::this_process(std::string inbox) {
  return {.user = os::user_name(),
          .host = os::Host::here(),
          .process = os::find_process(::getpid()).value_or(os::Process{::getpid()}),
          .since = os::wall_clock(),
          .inbox = std::move(inbox)};
}

Holder Holder::decode(std::string_view text) {
  const FieldReader fields(text.substr(0, text.find('\n')));
  const std::string inbox = fields.text("inbox");  // It goes into paths.
  return {.user = fields.text("user"),
          .host = read_host(fields),
          .process = read_process(fields),
          .since = Timestamp(Duration(fields.get<int64_t>("since"))),
          .inbox = std::ranges::all_of(inbox, is_word_character) ? inbox : ""};
}

std::string Holder::encode() const {
  FieldWriter fields("runner");
  write_process(fields.text("user", user), host, process);
  fields.integer("since", since.time_since_epoch().count()).text("inbox", inbox);
  return fields.line() + "\n";
}

std::string Holder::describe() const {
  if (process.pid == 0) return "another muster process";
  return printable(fmt::format("{}, pid {} on {}, for {}", user, process.pid, host.name,
                               format_duration(os::wall_clock() - since)));
}

}  // namespace muster

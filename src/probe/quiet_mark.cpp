#include "probe/quiet_mark.h"

#include <fcntl.h>

#include <algorithm>

#include "os/events.h"
#include "os/file.h"
#include "text/fields.h"

namespace muster {
namespace {

// Beside the trace, and like it no file of the task's own.
std::string quiet_mark_in(const std::string& dir) { return dir + "/.usage.quiet"; }

}  // namespace

void write_quiet_mark(const std::string& dir, uint32_t serial, Timestamp since) {
  FieldWriter fields("quiet");
  fields.integer("serial", serial).integer("since", since.time_since_epoch().count());
  if (const os::Fd file = os::try_open(quiet_mark_in(dir), O_WRONLY | O_CREAT | O_TRUNC))
    os::write_all(file.get(), fields.line() + "\n");
}

void remove_quiet_mark(const std::string& dir) { os::remove_file(quiet_mark_in(dir)); }

std::optional<Duration> quiet_time_of(const std::string& dir, uint32_t serial) {
  std::string line = os::read_file(quiet_mark_in(dir), 256).value_or("");
  if (!line.ends_with('\n')) return std::nullopt;
  line.pop_back();
  const FieldReader fields(line);
  const auto since = fields.integer("since");
  if (!since || *since < 0 || fields.get<uint32_t>("serial") != serial) return std::nullopt;
  return std::max(os::wall_clock() - Timestamp(Duration(*since)), Duration());
}

}  // namespace muster

#include "worker/supervisor/verdict.h"

#include "os/file.h"
#include "text/fields.h"

namespace muster {
namespace {

std::string path_in(const std::string& dir) { return dir + "/.verdict"; }

}  // namespace

void leave_verdict(const std::string& dir, Ending ending, const std::string& reason) {
  os::write_file(path_in(dir), FieldWriter(name_of(ending)).text("reason", reason).line());
}

void take_verdict(const std::string& dir, Outcome& outcome) {
  const auto line = os::read_file(path_in(dir));
  if (!line) return;
  os::remove_file(path_in(dir));
  const FieldReader fields(*line);
  const auto ending = parse_ending(fields.kind());
  if (!ending || outcome.ending != Ending::kExited || outcome.signal != 0) return;
  outcome.ending = *ending;
  outcome.reason = fields.text("reason");
}

void ask_to_spare_leftovers(const std::string& dir) { os::write_file(dir + "/.spare", ""); }

bool take_request_to_spare_leftovers(const std::string& dir) {
  const bool is_requested = os::exists(dir + "/.spare");
  os::remove_file(dir + "/.spare");
  return is_requested;
}

}  // namespace muster

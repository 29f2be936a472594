#include "probe/writer_note.h"

#include "base/errors.h"
#include "os/file.h"
#include "os/path.h"
#include "os/process_table.h"
#include "text/fields.h"

namespace muster {

void WriterNote::write(pid_t first) const {
  const os::Host& host = os::Host::here();
  FieldWriter fields("writer");
  fields.integer("pid", first)
      .integer("started", os::find_process(first).value_or(os::Process()).started);
  fields.text("boot", host.boot).text("pid_space", host.pid_space);
  try {
    os::make_folders(os::parent_of(path_));
    os::write_file(path_, fields.line());
  } catch (const Error&) {
    remove();
  }
}

bool WriterNote::has_writer_died() const {
  const std::string line = os::read_file(path_, 1024).value_or("");
  const FieldReader fields(line);
  const os::Host host{.boot = fields.text("boot"), .pid_space = fields.text("pid_space")};
  return host.shares_pids_with(os::Host::here()) &&
         !os::is_alive({fields.get<pid_t>("pid"), fields.get<uint64_t>("started")});
}

void WriterNote::remove() const { os::remove_file(path_); }

}  // namespace muster

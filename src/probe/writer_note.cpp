#include "probe/writer_note.h"

#include "base/errors.h"
#include "os/file.h"
#include "os/path.h"
#include "probe/process_fields.h"

namespace muster {

void WriterNote::write(pid_t first) const {
  FieldWriter fields("writer");
  write_process(fields, os::Host::here(), os::find_process(first).value_or(os::Process{first}));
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
  return read_host(fields).shares_pids_with(os::Host::here()) &&
         !os::is_alive(read_process(fields));
}

void WriterNote::remove() const { os::remove_file(path_); }

}  // namespace muster

// A process and its host as fields of a line: in a run's lock, a journal and a writer's note.
#pragma once

#include "os/process_table.h"
#include "text/fields.h"

namespace muster {

FieldWriter& write_process(FieldWriter& fields, const os::Host& host, const os::Process& process);
os::Host read_host(const FieldReader& fields);
os::Process read_process(const FieldReader& fields);

}  // namespace muster

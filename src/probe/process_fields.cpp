#include "probe/process_fields.h"

namespace muster {

FieldWriter& write_process(FieldWriter& fields, const os::Host& host, const os::Process& process) {
  fields.text("host", host.name).text("boot", host.boot).text("pid_space", host.pid_space);
  return fields.integer("pid", process.pid).integer("pid_started", process.started);
}

os::Host read_host(const FieldReader& fields) {
  return {fields.text("host"), fields.text("boot"), fields.text("pid_space")};
}

os::Process read_process(const FieldReader& fields) {
  return {fields.get<pid_t>("pid"), fields.get<uint64_t>("pid_started")};
}

}  // namespace muster

#include "formats/htcondor/job/delivery.h"

#include "formats/htcondor/event_log.h"
#include "formats/htcondor/job/sandbox.h"
#include "formats/htcondor/job/streams.h"
#include "os/file.h"

namespace muster::htcondor {

void deliver(const JobOrder& order, const std::string& task_folder) {
  JobOrder outputs = order;
  outputs.input.clear();
  Streams(outputs, task_folder).finish();
  Sandbox(outputs, task_folder).send_what_is_there();
  // Last, since whoever waits for the log goes on to read the rest.
  EventLog(order.log, order.id).append(os::read_file(remote_events(task_folder)).value_or(""));
  os::remove_file(remote_events(task_folder));
}

}  // namespace muster::htcondor

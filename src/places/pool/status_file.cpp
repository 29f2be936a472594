#include "places/pool/status_file.h"

#include "base/errors.h"
#include "os/file.h"
#include "text/records.h"

namespace muster {

std::string encode(const std::vector<WorkerStatus>& workers) {
  std::string text;
  for (const WorkerStatus& worker : workers) {
    FieldWriter fields("worker");
    fields.integer("id", worker.id).text("job", worker.job).text("host", worker.host);
    fields.text("state", worker.state).text("remark", worker.remark).integer("tasks", worker.tasks);
    fields.integer("cpus_in_use", worker.cpus_in_use).integer("cpus", worker.cpus);
    fields.integer("cards_in_use", worker.cards_in_use).integer("cards", worker.cards);
    if (worker.until) fields.integer("until", worker.until->time_since_epoch().count());
    text += fields.line() + "\n";
  }
  return text;
}

void post_worker_statuses(const std::string& folder, const std::string& encoded) {
  try {
    os::write_file(folder + "/status.new", encoded);
    os::rename_path(folder + "/status.new", folder + "/status");
  } catch (const Error&) {
    os::remove_file(folder + "/status");
  }
}

std::vector<WorkerStatus> posted_worker_statuses(const std::string& folder) {
  const std::string text = os::read_file(folder + "/status").value_or("");
  std::vector<WorkerStatus> workers;
  for (std::string_view rest = text; const auto line = take_whole_line(rest);) {
    const FieldReader fields(*line);
    const auto number = [&](std::string_view name) { return fields.get<int64_t>(name); };
    WorkerStatus& worker = workers.emplace_back(
        WorkerStatus{number("id"), fields.text("job"), fields.text("host"), fields.text("state"),
                     fields.text("remark"), number("tasks"), number("cpus_in_use"), number("cpus"),
                     number("cards_in_use"), number("cards")});
    if (fields.integer("until")) worker.until = Timestamp(Duration(number("until")));
  }
  return workers;
}

}  // namespace muster

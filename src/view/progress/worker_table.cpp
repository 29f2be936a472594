#include "view/progress/worker_table.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/strings.h"
#include "view/text/table.h"

namespace muster {
namespace {

constexpr size_t kMostWorkersShown = 32;

std::string part_of(int64_t used, int64_t total) {
  return total > 0 ? fmt::format("{}/{}", used, total) : "";
}

}  // namespace

std::string worker_summary(const std::vector<WorkerStatus>& workers) {
  std::map<std::string, int64_t> by_state;
  for (const WorkerStatus& worker : workers) ++by_state[worker.state];
  std::vector<std::string> parts;
  parts.reserve(by_state.size());
  for (const auto& [state, count] : by_state)
    parts.push_back(fmt::format("{} {}", with_commas(count), state));
  return join(parts, ", ");
}

std::string worker_table(std::vector<WorkerStatus> workers, Timestamp now, const Style& style) {
  std::string rest;
  if (workers.size() > kMostWorkersShown) {
    std::stable_partition(workers.begin(), workers.end(),
                          [](const auto& worker) { return worker.state == "silent"; });
    rest = fmt::format("  and {}: 'muster status --json'\n",
                       worker_summary({workers.begin() + kMostWorkersShown, workers.end()}));
    workers.resize(kMostWorkersShown);
  }
  Table table;
  table.add_column("worker", Table::Align::kRight);
  for (const char* heading : {"job", "host", "state"}) table.add_column(heading);
  for (const char* heading : {"tasks", "CPUs", "GPUs", "time left"})
    table.add_column(heading, Table::Align::kRight);
  table.add_column("notes");
  for (const WorkerStatus& worker : workers) {
    table.add_row({std::to_string(worker.id), worker.job, worker.host,
                   Cell(worker.state, worker.state == "silent" ? Ink::kYellow : Ink::kPlain),
                   worker.cpus > 0 ? std::to_string(worker.tasks) : "",
                   part_of(worker.cpus_in_use, worker.cpus),
                   part_of(worker.cards_in_use, worker.cards),
                   worker.until ? whole_seconds(std::max(*worker.until - now, Duration())) : "",
                   worker.remark});
  }
  return table.render(style) + rest;
}

}  // namespace muster

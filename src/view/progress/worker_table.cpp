#include "view/progress/worker_table.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/strings.h"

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

Sheet worker_sheet(const std::vector<WorkerStatus>& workers, Timestamp now) {
  Sheet sheet{.columns = {{"worker", true},
                          {"job"},
                          {"host"},
                          {"state"},
                          {"tasks", true},
                          {"CPUs", true},
                          {"GPUs", true},
                          {"time left", true},
                          {"notes"}}};
  for (const WorkerStatus& worker : workers) {
    sheet.rows.push_back(
        {std::to_string(worker.id), worker.job, worker.host,
         Cell(worker.state, worker.state == "silent" ? Ink::kYellow : Ink::kPlain),
         worker.cpus > 0 ? std::to_string(worker.tasks) : "",
         part_of(worker.cpus_in_use, worker.cpus), part_of(worker.cards_in_use, worker.cards),
         worker.until ? whole_seconds(std::max(*worker.until - now, Duration())) : "",
         worker.remark});
  }
  return sheet;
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
  return sheets_text({worker_sheet(workers, now)}, "table", style) + rest;
}

}  // namespace muster

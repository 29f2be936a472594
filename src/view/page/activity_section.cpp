// What a run is doing at this moment. Only a live page has it.
#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"
#include "view/charts/markup.h"
#include "view/page/sections.h"
#include "view/progress/gpu_bars.h"
#include "view/progress/worker_table.h"

namespace muster::page {
namespace {

std::string memory_bar(const Card& gpu) {
  if (!gpu.used || !(gpu.total > Bytes{})) return "";
  const auto percent = [&](Bytes bytes) { return bytes.count * 100 / gpu.total->count; };
  const Bytes outside = std::min(gpu.outside_memory, *gpu.used);
  return fmt::format(
      R"(<div class="memory" aria-hidden="true"><i class="outside" style="width:{}%"></i>)"
      R"(<i style="width:{}%"></i></div>)",
      percent(outside), percent(*gpu.used - outside));
}

std::string gpu_tiles(const std::vector<Card>& gpus) {
  std::string html;
  for (const Card& gpu : gpus) {
    html += fmt::format(
        R"(<div class="tile"><span>GPU {}: {}</span><b>{}<small> {}</small></b>{}<span>{}</span></div>)",
        escaped(gpu.label), escaped(gpu.name), escaped(load_text(gpu)), escaped(memory_text(gpu)),
        memory_bar(gpu), escaped(users_text(gpu)));
  }
  return html.empty() ? "" : R"(<div class="tiles gpus">)" + html + "</div>\n";
}

}  // namespace

std::string activity_section(const RunActivity& activity, Timestamp now) {
  const auto table_of = [](Sheet sheet, bool has_ids = false) {
    return table(without_empty_columns(std::move(sheet)),
                 {.command = "muster status --json", .has_ids = has_ids});
  };
  Sheet workers = worker_sheet(activity.workers, now);
  workers.title = "Workers";
  return gpu_tiles(activity.cards) + side_by_side(table_of(activity.running, true) +
                                                  table_of(activity.waiting) + table_of(workers));
}

}  // namespace muster::page

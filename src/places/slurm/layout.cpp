#include "places/slurm/layout.h"

#include <algorithm>

#include "base/strings.h"
#include "places/slurm/gres.h"
#include "places/slurm/site.h"

namespace muster::slurm {

// A line is like "Nodes=n[1,3] CPU_IDs=0-3 Mem=4096 GRES=gpu:a100:2(IDX:0,2)".
std::vector<LikeNodes> layout_in(std::string_view details) {
  constexpr std::string_view kStart = "Nodes=";
  constexpr std::string_view kGres = " GRES=";
  std::vector<LikeNodes> layout;
  for (std::string_view line : split(details, '\n')) {
    line = trim(line);
    if (!line.starts_with(kStart) || line.find(" CPU_IDs=") == kNowhere) continue;
    int64_t cards = 0;
    if (const size_t at = line.find(kGres); at != kNowhere) {
      for (const Gpus& gpus : gpus_in_gres(line.substr(at + kGres.size()))) cards += gpus.count;
    }
    layout.push_back({std::string(split(line.substr(kStart.size()), ' ').front()),
                      static_cast<int>(std::clamp<int64_t>(cards, 0, INT16_MAX)),
                      parse_integer(value_in(line, " Mem=")).value_or(0)});
  }
  return layout;
}

}  // namespace muster::slurm

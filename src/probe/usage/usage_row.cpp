#include "probe/usage/usage_row.h"

namespace muster {

void UsageRow::merge(const UsageRow& next) {
  const double weight = length > 0 ? next.length / (length + next.length) : 1;
  const auto blend = [&](double& ours, double theirs, bool keeps_peak) {
    const bool has_both = length > 0 && !std::isnan(ours) && !std::isnan(theirs);
    ours = length == 0               ? theirs
           : keeps_peak || !has_both ? std::fmax(ours, theirs)
                                     : std::lerp(ours, theirs, weight);
  };
  for (size_t i = 0; i < host.size(); ++i) blend(host[i], next.host[i], i == kMemory);
  gpus.resize(next.gpus.size());
  for (size_t card = 0; card < gpus.size(); ++card) {
    for (size_t i = 0; i < kGpuNames.size(); ++i) {
      blend(gpus[card][i], next.gpus[card][i], i == kGpuMemory);
    }
  }
  end = next.end;
  length += next.length;
}

}  // namespace muster

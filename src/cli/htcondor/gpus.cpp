#include "cli/htcondor/gpus.h"

#include "probe/gpu/monitor.h"

namespace muster::cli {

std::vector<htcondor::Gpu> gpus_for_matching(std::optional<std::string> devices) {
  const Nvml nvml;
  const GpuDriverVersion version = nvml.version();
  const GpuPool pool =
      choose_pool(nvml.devices(), nvml.problem(), pool_choice_here(std::move(devices)));
  std::vector<htcondor::Gpu> gpus;
  for (const PoolCard& card : pool.cards) {
    htcondor::Gpu& gpu = gpus.emplace_back(htcondor::Gpu{
        .id = card.id, .label = card.label, .driver = version.name, .cuda = version.cuda});
    if (!card.device) continue;
    gpu.name = nvml.devices()[*card.device].name;
    gpu.capability = nvml.devices()[*card.device].capability;
    gpu.memory = nvml.read(*card.device).total;
  }
  return gpus;
}

}  // namespace muster::cli

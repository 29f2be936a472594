#include "model/resources.h"

#include <type_traits>

namespace muster {
namespace {

// The names are stored in run folders.
void for_each_field(auto& allocation, const auto& visit) {
  auto& request = allocation.request;
  visit("cpus", request.cpus);
  visit("memory", request.memory.count);
  visit("exclusive", request.exclusive);
  visit("ports", request.ports);
  visit("nodes", request.nodes);
  visit("ranks", request.ranks);
  visit("first_port", allocation.first_port);
  visit("cpu_share", allocation.cpu_share);
  visit("gpus", request.gpu.count);
  visit("all_gpus", request.gpu.takes_all);
  visit("gpu_share", request.gpu.share.units);
  visit("gpu_memory", request.gpu.memory.count);
  visit("gpu_profile", request.gpu.profile);
  visit("gpu_need", request.gpu.need.peak.count);
  visit("gpu_margin", request.gpu.need.margin.count);
  visit("gpu_load", request.gpu.need.load);
  visit("gpu_overflows", request.gpu.overflows);
  visit("gpu_moved", request.gpu.avoids_failures);
}

}  // namespace

void for_each_number(const Allocation& allocation,
                     const std::function<void(std::string_view name, int64_t number)>& visit) {
  for_each_field(allocation, [&](std::string_view name, auto field) {
    if (const auto number = static_cast<int64_t>(field); number != 0) visit(name, number);
  });
}

Allocation allocation_from(const std::function<int64_t(std::string_view name)>& number_of) {
  Allocation allocation;
  for_each_field(allocation, [&](std::string_view name, auto& field) {
    field = static_cast<std::remove_reference_t<decltype(field)>>(number_of(name));
  });
  return allocation;
}

}  // namespace muster

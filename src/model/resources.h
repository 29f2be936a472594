// What tasks ask for, and what they are given.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "model/gpu.h"

namespace muster {

struct Request {
  int cpus = 1;
  Bytes memory;
  int ports = 0;
  bool exclusive = false;
  GpuRequest gpu;
};

// What one attempt holds while it runs.
struct Allocation {
  Request request;
  int first_port = 0;
  std::vector<std::string> cards;  // Their ids.
};

// All of an allocation but its cards, as named numbers: the form in which it is stored. Those that
// are zero are left out, and `number_of` gives zero for them.
void for_each_number(const Allocation& allocation,
                     const std::function<void(std::string_view name, int64_t number)>& visit);
Allocation allocation_from(const std::function<int64_t(std::string_view name)>& number_of);

// What a run may use at once. No value means no limit.
struct Capacity {
  std::optional<int> cpus;
  std::optional<Bytes> memory;
  std::optional<int> tasks;
  std::vector<Card> cards;  // Looked for only if some task wants one.
  std::string why_no_cards;
};

}  // namespace muster

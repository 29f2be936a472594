// Puts tasks into the gates that others wait at, and gives them their own gates.
#pragma once

#include <unordered_map>
#include <vector>

#include "formats/native/outline.h"
#include "model/campaign.h"

namespace muster::native {

class Linker {
 public:
  explicit Linker(const Outline& outline);

  // Call for a task that has just been added. Gives the gates that the task has joined.
  std::vector<Membership> link(Campaign& campaign, TaskIndex task);

  // Frees what only the tasks that have been made would need.
  void forget_settled_links();

 private:
  struct Table {
    StepIndex waiting_step = 0;
    const Link* link = nullptr;
    std::unordered_map<Key, GateIndex> gates;  // By the values of the shared parameters.
  };

  static GateIndex gate_in(Table& table, const Key& key, Campaign& campaign);

  const Outline& outline_;
  std::vector<Table> tables_;
  std::vector<std::vector<size_t>> waits_;   // By step: a table for each of its links.
  std::vector<std::vector<size_t>> serves_;  // By step: the tables of the links to it.
};

}  // namespace muster::native

#include "worker/unattended_run.h"

#include "base/errors.h"
#include "os/folder_entries.h"
#include "os/token.h"

namespace muster {

std::optional<std::vector<Allocation>> UnattendedRun::look() {
  std::vector<Allocation> allocations;
  bool has_supervisor = false;
  try {
    for (const std::string& name : os::list_folder(folder_)) {
      if (!slots_.contains(name) && name.find('.') == std::string::npos)
        slots_.emplace(name, Slot{JournalReader(folder_, name)});
    }
    for (auto& [token, slot] : slots_) {
      const bool is_alive = slot.journal.liveness(false) == Liveness::kAlive;
      std::optional<Allocation>& running = slot.running;
      slot.journal.read_new([&](const Event& event) {
        const auto* start = std::get_if<AttemptStarted>(&event.what);
        running = start != nullptr ? std::optional(start->allocation) : std::nullopt;
      });
      if (running && !is_alive && os::find_by_token(token).empty()) running.reset();
      if (running) allocations.push_back(*running);
      has_supervisor |= is_alive;
    }
  } catch (const FatalError&) {
    return std::nullopt;  // Another run's damaged folder must not end this one.
  }
  if (!has_supervisor && allocations.empty()) return std::nullopt;
  return allocations;
}

}  // namespace muster

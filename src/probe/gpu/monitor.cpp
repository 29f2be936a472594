#include "probe/gpu/monitor.h"

#include <algorithm>

#include <fmt/core.h>

#include "os/process.h"

namespace muster {

PoolChoice pool_choice_here(std::optional<std::string> devices) {
  return {std::move(devices), os::variable("CUDA_VISIBLE_DEVICES"),
          os::variable("CUDA_DEVICE_ORDER")};
}

GpuMonitor::GpuMonitor(const PoolChoice& choice, std::string scope)
    : pool_(choose_pool(nvml_.devices(), nvml_.problem(), choice)),
      board_(std::move(scope)),
      users_(pool_.cards.size()) {
  for (const PoolCard& card : pool_.cards) {
    cards_.push_back({.id = card.id,
                      .label = card.label,
                      .name = card.device ? nvml_.devices()[*card.device].name : "",
                      .is_slice = card.is_slice});
  }
}

bool GpuMonitor::has_readings() const {
  return std::ranges::any_of(pool_.cards,
                             [](const PoolCard& card) { return card.device.has_value(); });
}

std::vector<std::string> GpuMonitor::notes() const {
  std::vector<std::string> notes = nvml_.notes();
  notes.insert(notes.end(), pool_.notes.begin(), pool_.notes.end());
  if (!board_.problem().empty()) {
    notes.push_back("your other runs cannot be seen, so a card may be booked twice: " +
                    board_.problem());
  }
  return notes;
}

GpuSample GpuMonitor::sample(const std::vector<PostedClaim>& own) {
  std::set<std::string> own_tokens;
  for (const PostedClaim& claim : own) own_tokens.insert(claim.token);
  std::vector<PostedClaim> claims = board_.read(own_tokens);
  claims.insert(claims.end(), own.begin(), own.end());

  GpuSample sample;
  for (size_t place = 0; place < cards_.size(); ++place) {
    Card& card = cards_[place];
    std::vector<GpuUser> users;
    std::vector<const PostedClaim*> posters;
    for (const PostedClaim& claim : claims) {
      for (const auto& [id, held] : claim.cards) {
        if (id != card.id) continue;
        users.push_back({claim.token, held});
        posters.push_back(&claim);
      }
    }
    const auto device = pool_.cards[place].device;
    const GpuReading reading = device ? nvml_.read(*device) : GpuReading();
    auto memory = users_[place].take(reading, users, trusts_pids_, card);
    if (!reading.processes) sample.unlisted.insert(card.id);
    sample.has_lost_track |= users_[place].has_lost_track();

    card.tasks = 0;
    card.other_runs.clear();
    for (size_t i = 0; i < users.size(); ++i) {
      const auto& [token, claim] = users[i];
      const Bytes held = memory[token];
      sample.memory[token] = std::max(sample.memory[token], held);
      if (own_tokens.contains(token)) {
        ++card.tasks;
        continue;
      }
      // A run that a task has started has that task's cards, as far as the task leaves them free.
      if (is_in_task_ && os::descends_from(token)) {
        card.outside_memory += held;
        continue;
      }
      // The claim's own runner may be gone, and then nobody raises the claim to what is held.
      card.other_runs.push_back(claim);
      card.other_runs.back().memory = std::max(claim.memory, held);
      card.holders.push_back(held > Bytes{}
                                 ? fmt::format("{} with {}", posters[i]->task, format_bytes(held))
                                 : posters[i]->task);
    }
  }
  sample.cards = cards_;
  return sample;
}

}  // namespace muster

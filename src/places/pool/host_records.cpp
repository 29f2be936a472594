#include "places/pool/host_records.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/strings.h"

namespace muster {

void HostRecords::add(const std::string& host, const std::vector<Card>& cards) {
  if (Record& record = records_[host]; !record.first_worker_at) {
    record.first_worker_at = os::now();
    parts_.hosts.push_back({.id = host, .label = host});
  }
  for (Card card : cards) {
    card.id = fmt::format("{}/{}", host, card.id);
    card.label = fmt::format("{} of {}", card.label, host);
    if (card_healths_.try_emplace(card.id).second) parts_.cards.push_back(std::move(card));
  }
}

const HostRecords::Record& HostRecords::of(const std::string& host) const {
  static const Record unknown;
  const auto found = records_.find(host);
  return found != records_.end() ? found->second : unknown;
}

std::vector<std::string> HostRecords::set_aside() const {
  std::vector<std::string> hosts;
  for (const auto& [host, record] : records_) {
    if (record.health == CardHealth::kSetAside) hosts.push_back(host);
  }
  return hosts;
}

bool HostRecords::rate(const std::string& id, CardHealth health) {
  CardHealth& present = id.find('/') == kNowhere ? records_[id].health : card_healths_[id];
  return present != CardHealth::kSetAside && std::exchange(present, health) != health;
}

CardHealth HostRecords::health_of_card(const std::string& host, const std::string& card) const {
  const auto found = card_healths_.find(fmt::format("{}/{}", host, card));
  return found != card_healths_.end() ? found->second : CardHealth::kGood;
}

}  // namespace muster

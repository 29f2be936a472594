// How a pool has fared on each host and on its cards, in this launch.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "worker/executor.h"

namespace muster {

class HostRecords {
 public:
  struct Record {
    CardHealth health = CardHealth::kGood;
    int lost_workers = 0;              // Since a task last succeeded there.
    bool is_spent = false;             // Its allocation has too little time left.
    std::optional<Capacity> capacity;  // Of the latest worker that this launch has sent there.
    std::optional<Instant> first_worker_at;
  };

  void add(const std::string& host, const std::vector<Card>& cards);
  Record& operator[](const std::string& host) { return records_[host]; }
  const Record& of(const std::string& host) const;
  std::vector<std::string> set_aside() const;

  const Executor::RemoteParts& parts() const { return parts_; }
  // `id` is as in RemoteParts. Gives whether that is a change. Nothing brings back what has been
  // set aside.
  bool rate(const std::string& id, CardHealth health);
  CardHealth health_of_card(const std::string& host, const std::string& card) const;

 private:
  std::map<std::string, Record> records_;
  std::map<std::string, CardHealth> card_healths_;
  Executor::RemoteParts parts_;
};

}  // namespace muster

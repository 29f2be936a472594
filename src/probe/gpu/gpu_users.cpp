#include "probe/gpu/gpu_users.h"

#include <algorithm>

#include <fmt/core.h>

#include "os/events.h"
#include "os/process_table.h"
#include "os/token.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// Desktop programs use CUDA too. A process that draws counts as computing only above this size.
constexpr Bytes kLargestDesktopProgram = 1_GiB;
constexpr Bytes kLeastUnexplained = 2_GiB;
// One reading proves nothing, since a process may end between the driver's answers.
constexpr int kReadingsToLoseTrack = 2;
constexpr Duration kLoadLag = 2s;  // The driver's figure covers up to the last second.

bool is_display(const GpuProcess& process, const std::string& name) {
  // The server of MPS only lends its context to clients, which are listed themselves.
  if (name.find("(nvidia-cuda-mps") != std::string::npos) return true;
  return !process.computes ||
         (process.draws && process.memory.value_or(Bytes{}) <= kLargestDesktopProgram);
}

// Whether so much is in use that somebody must be computing, although the driver names nobody.
bool has_unexplained_use(const GpuReading& reading, Bytes unlisted) {
  if (!reading.total || reading.shares_main_memory) return false;
  if (!reading.processes) return unlisted.count > reading.total->count / 2;
  const bool has_all_sizes = std::ranges::all_of(
      *reading.processes, [](const GpuProcess& process) { return process.memory.has_value(); });
  return has_all_sizes && unlisted > std::max(kLeastUnexplained, Bytes{reading.total->count / 7});
}

}  // namespace

struct GpuUsers::Tally {
  std::map<std::string, Bytes> traced;  // By token.
  std::map<pid_t, std::string> owners;
  Bytes traced_total;
  Bytes display;
  Bytes strangers;  // The memory of processes that are surely not users.
  Bytes listed;
  std::set<pid_t> untraced_pids;
  std::vector<std::string> holders;
};

GpuUsers::Tally GpuUsers::tally(const GpuReading& reading, std::span<const GpuUser> users,
                                bool trusts_pids) const {
  Tally tally;
  for (const GpuProcess& process : reading.processes.value_or(std::vector<GpuProcess>())) {
    const Bytes memory = process.memory.value_or(Bytes{});
    tally.listed += memory;
    const auto known = owners_.find(process.pid);
    const auto owner = std::ranges::find_if(users, [&](const GpuUser& user) {
      return known != owners_.end() ? known->second == user.token
                                    : os::carries_token(process.pid, user.token);
    });
    if (owner != users.end()) {
      tally.owners[process.pid] = owner->token;
      if (process.memory) tally.traced[owner->token] += memory;
      tally.traced_total += memory;
      continue;
    }
    const std::string name = os::describe_process(process.pid);
    if (is_display(process, name)) {
      tally.display += memory;
      continue;
    }
    if (trusts_pids || os::find_process(process.pid)) {
      tally.strangers += memory;
    } else {
      tally.untraced_pids.insert(process.pid);
      if (!users.empty() && !untraced_pids_before_.contains(process.pid)) continue;
    }
    tally.holders.push_back(process.memory ? fmt::format("{} with {}", name, format_bytes(memory))
                                           : name);
  }
  return tally;
}

std::map<std::string, Bytes> GpuUsers::take(const GpuReading& reading,
                                            std::span<const GpuUser> users, bool& trusts_pids,
                                            Card& card) {
  Tally found = tally(reading, users, trusts_pids);
  trusts_pids |= !found.traced.empty();
  owners_ = std::move(found.owners);
  card.is_lost = reading.is_lost;
  card.is_exclusive = reading.is_exclusive;
  card.utilisation = reading.utilisation;
  card.used.reset();
  if (reading.total) card.total = reading.total;
  if (reading.total && reading.free) card.used = *reading.total - *reading.free;

  const Bytes used = card.used.value_or(found.listed);
  const Bytes untraced =
      std::max(used - found.traced_total - found.display - found.strangers, Bytes{});
  if (users.empty()) {
    untraced_before_ = untraced;
    untraced_pids_before_ = found.untraced_pids;
    had_unexplained_use_ = has_unexplained_use(reading, used - found.listed);
  }
  untraced_before_ = std::min(untraced_before_, untraced);
  had_unexplained_use_ = had_unexplained_use_ && has_unexplained_use(reading, untraced_before_);

  const Bytes growth = trusts_pids ? Bytes{} : untraced - untraced_before_;
  const bool is_untraceable = reading.processes && owners_.empty() && !reading.shares_main_memory &&
                              growth >= kSmallestContext;
  untraceable_readings_ =
      is_untraceable ? std::min(untraceable_readings_ + 1, kReadingsToLoseTrack) : 0;

  Bytes of_users;
  if (!trusts_pids && !users.empty()) {
    for (const GpuUser& user : users) of_users += user.claim.memory;
    of_users = users.size() == 1 ? growth : std::min(growth, of_users);
    const bool is_sure = card.used && (!is_untraceable || has_lost_track());
    if (users.size() == 1 && is_sure) found.traced[users[0].token] = growth;
  }
  card.outside_memory = std::max(used - found.traced_total - of_users, Bytes{});
  card.holders = std::move(found.holders);
  if (had_unexplained_use_ && card.holders.empty()) {
    card.holders.push_back(fmt::format("unseen processes with {}", format_bytes(untraced_before_)));
  }
  card.has_strangers = !card.holders.empty();
  const bool is_quiet = users.empty() && !card.has_strangers && !reading.shares_main_memory;
  // No task waits for display memory to come free, so little unexplained memory may count as that.
  card.display_memory =
      is_quiet ? std::min(card.outside_memory, found.display + kLeastUnexplained) : found.display;
  weigh_load(users, card);
  return std::move(found.traced);
}

bool GpuUsers::has_lost_track() const { return untraceable_readings_ == kReadingsToLoseTrack; }

// Works out the load that the users' claims do not account for.
void GpuUsers::weigh_load(std::span<const GpuUser> users, Card& card) {
  std::set<std::string> tokens;
  int claimed = 0;
  for (const GpuUser& user : users) {
    tokens.insert(user.token);
    claimed += user.claim.load;
  }
  if (!std::ranges::includes(tokens, tokens_)) load_is_stale_until_ = os::now() + kLoadLag;
  tokens_ = std::move(tokens);
  const bool is_current = os::now() >= load_is_stale_until_;
  const int unclaimed = std::max(card.utilisation.value_or(0) - claimed, 0);
  card.outside_load = is_current ? unclaimed : std::min(card.outside_load, unclaimed);
}

}  // namespace muster

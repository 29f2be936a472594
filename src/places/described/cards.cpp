#include "places/described/cards.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/call.h"
#include "os/process.h"
#include "probe/gpu/monitor.h"

namespace muster::described {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";
constexpr Duration kCardPatience = std::chrono::minutes(1);  // The last job may still be ending.

bool is_uuid(std::string_view name) { return name.starts_with("GPU-") || name.starts_with("MIG-"); }

// An abstract socket's name is seen by all users, and is free again when its holder dies.
os::Fd try_to_reserve(const Card& card) {
  os::Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  ("muster-card-" + card.id).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const auto* name = reinterpret_cast<const sockaddr*>(&address);
  return ::bind(socket.get(), name, sizeof address) == 0 ? std::move(socket) : os::Fd();
}

std::vector<os::Fd> take_idle_cards(int wanted) {
  GpuMonitor monitor(pool_choice_here(std::nullopt));
  if (std::ssize(monitor.pool().cards) <= wanted) return {};
  const Instant give_up_at = os::now() + os::call_limit(kCardPatience);
  do {
    std::vector<os::Fd> held;
    std::vector<std::string> names;
    for (const Card& card : monitor.sample({}).cards) {
      if (card.is_lost || card.has_strangers || !card.other_runs.empty()) continue;
      os::Fd reservation = try_to_reserve(card);
      if (!reservation) continue;
      held.push_back(std::move(reservation));
      names.push_back(is_uuid(card.id) ? card.id : card.label);
      if (std::ssize(held) < wanted) continue;
      ::setenv(kVisible, join(names, ",").c_str(), 1);
      return held;
    }
    held.clear();
    // At random, so that two jobs do not keep each other from a whole set.
    std::this_thread::sleep_for(std::chrono::milliseconds(200 + os::random_number() % 200));
  } while (os::now() < give_up_at);
  throw Error(fmt::format("the job was not told which cards are its own, and its node lacks {}",
                          count_of(wanted, "idle card")));
}

}  // namespace

std::optional<std::string> devices_named(std::string_view names) {
  std::vector<std::string> devices;
  const std::string listed = replace_all(std::string(trim(names)), ",", " ");
  for (std::string_view name : split(listed, ' ')) {
    if (name.empty()) continue;
    if (!is_uuid(name)) {
      name.remove_prefix(std::ranges::find_if(name, is_digit) - name.begin());
      if (name.empty() || !std::ranges::all_of(name, is_digit)) return std::nullopt;
    }
    devices.emplace_back(name);
  }
  return devices.empty() ? std::nullopt : std::optional(join(devices, ","));
}

bool knows_own_cards(const JobTerms& terms) {
  return terms.has_whole_node || os::variable(kVisible) || devices_named(terms.cards);
}

std::vector<os::Fd> take_cards(const JobTerms& terms) {
  if (const auto devices = devices_named(terms.cards); devices && !os::variable(kVisible)) {
    ::setenv(kVisible, devices->c_str(), 1);
    ::setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);  // A site counts cards as nvidia-smi does.
  }
  if (knows_own_cards(terms)) return {};
  if (terms.gpus > 0) return take_idle_cards(terms.gpus);
  ::setenv(kVisible, "", 1);
  return {};
}

}  // namespace muster::described

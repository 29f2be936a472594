#include "os/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>

#include "os/file.h"
#include "os/process.h"

namespace muster::os {
namespace {

constexpr int kFirstPort = 20000;
constexpr int kPortCount = 12000;

template <typename Address>
bool is_in_use(int family, const Address& address) {
  const Fd probe(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return probe &&
         ::bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 &&
         errno == EADDRINUSE;
}

}  // namespace

bool is_bound(int port) {
  const in_port_t number = htons(static_cast<uint16_t>(port));
  return is_in_use(AF_INET, sockaddr_in{.sin_family = AF_INET, .sin_port = number}) ||
         is_in_use(AF_INET6, sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = number});
}

std::optional<int> find_free_ports(int count, const std::function<bool(int)>& is_taken) {
  const int start = static_cast<int>(random_number() % kPortCount);
  int adjacent = 0;
  for (int step = 0; step < kPortCount + count; ++step) {
    const int port = kFirstPort + (start + step) % kPortCount;
    if (port == kFirstPort) adjacent = 0;
    adjacent = is_taken(port) || is_bound(port) ? 0 : adjacent + 1;
    if (adjacent == count) return port - count + 1;
  }
  return std::nullopt;
}

}  // namespace muster::os

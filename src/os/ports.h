#pragma once

#include <functional>
#include <optional>

namespace muster::os {

bool is_bound(int port);

// The first of `count` adjacent TCP ports that nothing is bound to and that `is_taken` does not
// claim. They are drawn at random, so that runs do not meet, and lie below the ports that the
// kernel gives to outgoing connections.
std::optional<int> find_free_ports(int count, const std::function<bool(int)>& is_taken);

}  // namespace muster::os

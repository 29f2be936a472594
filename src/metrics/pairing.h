// Which values of two series belong together.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace muster {

// For each of `xs`, the place in `other` that has the same x. An x that is repeated is paired only
// if both have it equally often, and then in order. With `counts_calls`, each call of a logger has
// an x of its own, and series whose calls always follow each other at once are paired in order.
std::vector<std::optional<size_t>> pair_by_x(std::span<const double> xs,
                                             std::span<const double> other, bool counts_calls);

}  // namespace muster

// Ray's nodes, as `ray list nodes` shows them and as a job finds its own.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "places/cluster/protocol/cluster.h"
#include "places/ray/settings.h"

namespace muster::ray {

// The live nodes that have a CPU to give and meet `wishes`, by name. Nothing if `json` is no list.
std::optional<std::vector<Machine>> machines_in(std::string_view json, const Wishes& wishes);

// The Machine::name of the node that has this raylet, from its /proc/PID/cmdline. Nothing for
// another program.
std::optional<std::string> node_of_raylet(std::string_view command_line);

std::string own_node();  // Inside a job.

}  // namespace muster::ray

// A token is a mark that a process passes to its descendants, so they can be found without a pid.
// The token is in their environment. Since a program can clear that, it is also in a resource limit
// that Linux ignores and that every child inherits.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "os/process_table.h"

namespace muster::os {

inline constexpr std::string_view kTokenVariable = "MUSTER_TOKEN";

std::string new_token();
// A process with an attempt's token also carries its supervisor's, but not another attempt's.
std::string attempt_token(std::string_view supervisor, uint32_t task, uint32_t serial);

// Puts the token in this process's resource limit. The caller must put it in the environment.
void mark_descendants(std::string_view token);

// Names the attempt that this process descends from. Empty if there is none.
std::string own_attempt();

bool carries_token(pid_t pid, std::string_view token);

// Whether this process or one of its ancestors carries `token`.
bool descends_from(std::string_view token);

// The processes that carry `token`, and their descendants. Never this process.
std::vector<Process> find_by_token(std::string_view token);

}  // namespace muster::os

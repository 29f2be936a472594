// A mark that a process passes to all of its descendants, by which they can be found without a pid.
//
// It is in their environment. Since a program can clear that, it is also in a resource limit that
// Linux ignores and that every child inherits.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "os/process_table.h"

namespace muster::os {

inline constexpr std::string_view kTokenVariable = "MUSTER_TOKEN";

std::string new_token();
// A process that carries this one also carries its supervisor's, but not that of another attempt.
std::string attempt_token(std::string_view supervisor, uint32_t task, uint32_t serial);

// Puts the token in this process's resource limit. The environment is the caller's affair.
void mark_descendants(std::string_view token);

bool carries_token(pid_t pid, std::string_view token);

// The processes that carry it, and their descendants. Never this process.
std::vector<Process> find_by_token(std::string_view token);

}  // namespace muster::os

// The default rules. docs/advice.md lists their thresholds.
#pragma once

#include <optional>
#include <vector>

#include "advice/advice.h"
#include "advice/usage.h"

namespace muster::advice {

// cards.cpp: what is wrong with one card, or between cards.
std::vector<Finding> idle_gpus(const Usage& usage);
std::vector<Finding> throttled_gpus(const Usage& usage);
std::vector<Finding> stragglers(const Usage& usage);
std::optional<Finding> memory_imbalance(const Usage& usage);

// bottleneck.cpp: what held the program back.
std::optional<Finding> slow_start(const Usage& usage);
std::optional<Finding> bottleneck(const Usage& usage);  // The one cause that explains most.

// waits.cpp: time in which the program did nothing, or nothing of use.
std::optional<Finding> hang(const Usage& usage);
std::optional<Finding> waiting(const Usage& usage);  // For a program with no GPU to go by.
bool mostly_sleeps(const HostUsage& host);
// What shows that the program waited for a disk, worded to follow "while", and what to do.
std::optional<std::string> disk_evidence(const HostUsage& host, double least_waiting);
std::string disk_advice(const HostUsage& host);
inline constexpr const char* kWaitingAdvice =
    "it waits for slow data, as a loader with num_workers=0 does, or for a server, a lock or a "
    "sleep; `py-spy dump --pid PID` shows which, and loader workers mend the first";

// growth.cpp
std::vector<Finding> memory_growth(const Usage& usage);

// reservation.cpp: what the program used, beside what it had asked for and could have.
std::optional<Finding> over_requested(const Usage& usage, bool should_judge_cpus);
struct Unexplained {  // By other findings.
  bool cpus = true;
  bool memory = true;
};
std::optional<Finding> beyond_reservation(const Usage& usage, Unexplained unexplained);
std::optional<Finding> too_many_threads(const Usage& usage);
bool was_crowded(const Usage& usage);  // By other programs.

}  // namespace muster::advice

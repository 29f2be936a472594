// What a failed task's last words say of its GPU.
#pragma once

#include <string>

namespace muster {

// Whether the logs in a failed task's folder end with a framework's words for a full GPU. Ask only
// after a failure: tasks that carry on print some of them too.
bool ran_out_of_gpu_memory(const std::string& dir);

// Likewise for CUDA's words for a card that is broken or out of reach.
bool tells_of_gpu_fault(const std::string& dir);

// Likewise for a port that was in use, as where two tasks take torchrun's default.
bool found_port_taken(const std::string& dir);

// The reasons to give when a task has run out of GPU memory.
std::string overflow_reason(bool was_alone, int exit_code);
std::string small_card_reason(int exit_code);  // The task was alone, but there is a larger card.

}  // namespace muster

// What a failed task's last words say of the cause.
#pragma once

#include <string>

namespace muster {

struct LastWords {
  bool gpu_is_full = false;
  bool gpu_is_faulty = false;  // Broken, or out of reach.
  bool port_is_taken = false;  // As where two tasks take torchrun's default.
};

// Reads the ends of the logs in a task's folder. Ask only after a failure: tasks that carry on
// print some of these words too.
LastWords last_words_in(const std::string& dir);

// The reasons to give when a task has run out of GPU memory.
std::string overflow_reason(bool was_alone, int exit_code);
std::string small_card_reason(int exit_code);  // The task was alone, but there is a larger card.

}  // namespace muster

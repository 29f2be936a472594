#pragma once

#include <array>

namespace muster::cli {

// The flags that stand for a setting of a campaign file.
struct SettingFlag {
  const char* flag;
  const char* placeholder;
  const char* key;
  const char* help;
};

inline constexpr std::array<SettingFlag, 12> kSettingFlags = {{
    {"--gpus", "N", "gpus", "GPUs for each task: 2, 0.5, 3/7 or all"},
    {"--gpu-memory", "SIZE", "gpu_memory", "GPU memory for each task, or auto"},
    {"--name", "NAME", "name", "The run's name"},
    {"--time", "TIME", "time", "Each task's time limit"},
    {"--stall", "TIME", "stall", "Fail a task that is quiet for so long"},
    {"--retries", "N", "retries", "Further attempts after a failure"},
    {"--repeats", "N", "repeats", "Runs of each task"},
    {"--samples", "N", "samples", "Draws of the random parameters"},
    {"--random-seed", "N", "random_seed", "Their seed"},
    {"--ports", "N", "ports", "Free ports for each task, from {{port}} on"},
    {"--task-cpus", "N", "cpus", "CPUs that each task reserves"},
    {"--task-memory", "SIZE", "memory", "Memory that each task reserves"},
}};

}  // namespace muster::cli

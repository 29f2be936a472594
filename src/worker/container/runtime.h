// Runs a command in a container, through whichever runtime is there.
#pragma once

#include <string>
#include <vector>

#include "model/command.h"

namespace muster {

struct ContainerRuntime {
  enum class Kind { kApptainer, kSingularity, kPodman, kDocker };

  Kind kind = Kind::kApptainer;
  std::string program;
};

// The first runtime on the PATH that can run `image`, or the one that MUSTER_CONTAINER_RUNTIME
// names. Throws Error if there is none.
ContainerRuntime find_runtime(const std::string& image);

// What one attempt wants of its container.
struct ContainerRequest {
  Container container;
  std::string cwd;
  std::string dir;
  Variables env;
  bool uses_gpus = false;
  std::string devices;  // As in CUDA_VISIBLE_DEVICES. Empty for all.
};

struct ContainerCall {
  std::vector<std::string> prefix;  // The task's arguments follow these words.
  Variables env;                    // For the runtime, on top of the task's.
};

// Throws Error for a mount that is missing or cannot be written in the runtime's syntax.
ContainerCall container_call(const ContainerRuntime& runtime, const ContainerRequest& request);

// Ends the container of the task in `dir`, if any. A daemon's container outlives its client.
void remove_container(const ContainerRuntime& runtime, const std::string& dir);

}  // namespace muster

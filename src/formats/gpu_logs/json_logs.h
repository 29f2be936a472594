// The logs that are a series of JSON objects. Private to this module.
#pragma once

#include <string>

#include "formats/gpu_logs/recorder.h"
#include "text/json.h"

namespace muster::gpu_logs {

// What is known from outside the object that is being read.
struct JsonContext {
  double date = kUnknown;  // Of the last date line.
  std::string host;        // The first that the log named.
};

// Each gives false, and records nothing, for an object that is not its tool's. Throws Error.
bool read_gpustat_object(const Json& object, JsonContext& context, Recorder& recorder);
bool read_rocm_smi_object(const Json& object, JsonContext& context, Recorder& recorder);
bool read_wandb_event(const Json& event, JsonContext& context, Recorder& recorder);

// A number, also one that is written as text. NaN for all else.
double number_of(const Json* value);

}  // namespace muster::gpu_logs

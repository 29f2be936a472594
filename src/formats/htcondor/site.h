// What a pool's configuration would supply: `submit_files` in the user's config, and --attr.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "formats/htcondor/classad/expression.h"
#include "text/yaml.h"

namespace muster::htcondor {

// What an attribute of a job, such as +JobRunTime, stands for.
struct Meaning {
  enum class Of { kNothing, kTime, kGpuMemory, kSlurmOption };

  Of of = Of::kNothing;
  int64_t unit = 0;  // Microseconds or bytes.
  // Microseconds or bytes, for each word.
  std::map<std::string, int64_t, classad::NameLess> by_word;
  std::string option;
};

struct SlurmFeature {
  std::string name;
  classad::Ad attributes;  // Of the nodes that have the feature.
};

struct Site {
  classad::Ad attributes;  // Of this machine.
  classad::Ad given;       // By --attr: of wherever the jobs run.
  std::vector<std::string> mounts;
  std::map<std::string, Meaning, classad::NameLess> meanings;
  std::vector<SlurmFeature> features;
};

// Throws UsageError for a bad assignment. Mistakes of the config go to `diagnostics`.
Site read_site(const yaml::Node& config, const std::vector<std::string>& assignments,
               Diagnostics& diagnostics);

}  // namespace muster::htcondor

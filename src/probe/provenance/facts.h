// What was true of a launch or a machine at some time. Stored as one JSON line in a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "model/command.h"

namespace muster {

struct Facts {
  Timestamp at;
  Variables values;  // A variable is called "env.PATH", and a card "gpu.UUID".

  void add(std::string name, std::string_view value);  // Ignores a blank value.
  std::string find(std::string_view name) const;       // Empty if the fact is not known.
};

std::string provenance_folder(const std::string& run_dir);
std::string launches_file(const std::string& run_dir);
std::string machine_file(const std::string& run_dir, const std::string& host);

// The facts in a file, oldest first. Skips torn lines.
std::vector<Facts> read_facts(const std::string& path);
void append_facts(const std::string& path, const Facts& facts);  // Throws FatalError.

}  // namespace muster

#include "probe/python_environment.h"

#include <vector>

#include <fmt/core.h>

#include "base/strings.h"
#include "os/path.h"
#include "os/process.h"

namespace muster {

std::string python_program() {
  auto python = os::find_program("python3", os::search_path(), "");
  if (!python) python = os::find_program("python", os::search_path(), "");
  if (!python) return "";
  // Only the folder is resolved: the python of a virtual environment is a link to the system's.
  return os::join_path(os::real_path(os::parent_of(*python)), os::name_of(*python));
}

bool has_activated_python() {
  const auto value_of = [](const char* name) { return os::variable(name).value_or(""); };
  return !value_of("VIRTUAL_ENV").empty() ||
         (!value_of("CONDA_PREFIX").empty() && value_of("CONDA_DEFAULT_ENV") != "base");
}

std::string python_environment() {
  std::vector<std::string> parts;
  if (std::string python = python_program(); !python.empty()) parts.push_back(std::move(python));
  for (const char* name : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const std::string value = os::variable(name).value_or("");
    if (!value.empty()) parts.push_back(fmt::format("{}={}", name, value));
  }
  return join(parts, ", ");
}

}  // namespace muster

// Reads what `ray job list` prints, which is a Python list of objects.
//
// `ray list jobs` would give JSON, but it stops at 10,000 jobs and ignores RAY_JOB_HEADERS.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace muster::ray {

struct ListedJob {
  std::string status;  // Such as "RUNNING".
  std::string error_type;
  std::string message;
  std::string address;           // Of its node, once it has one.
  std::optional<int> exit_code;  // -N after signal N.
};

using JobList = std::map<std::string, ListedJob>;  // By submission id.

// The jobs whose ids begin with `prefix`. Nothing unless the text holds a whole list.
std::optional<JobList> read_job_list(std::string_view text, std::string_view prefix);

}  // namespace muster::ray

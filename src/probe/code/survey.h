// Decides which files are a campaign's code, and how far a copy can stand in for each.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "probe/code/code_copy.h"

namespace muster {

struct CodeClues {
  std::string home;
  std::vector<Command> commands;    // One of each step.
  std::set<std::string> accounted;  // Files that have their own way of making tasks stale.
  std::function<bool(const std::string& path)> was_made;  // Whether it appeared while tasks ran.
};

struct SurveyedCode {
  CodeCopy copy;
  std::string contents;  // Of the files that may be held.
};

// Code is what looks like it in the campaign's folder and repository, beside the scripts that the
// commands name, on PYTHONPATH, and in editable installs. `snapshot` adds what its globs match, or
// without any what git tracks. Throws UsageError if that is nothing.
SurveyedCode survey_code(const CodeClues& clues,
                         const std::optional<std::vector<std::string>>& snapshot);

}  // namespace muster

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
  std::vector<Command> commands;    // One command of each step.
  std::set<std::string> accounted;  // Files that have their own way of making tasks stale.
  std::function<bool(const std::string& path)> was_made;  // Whether `path` appeared during a run.
};

struct SurveyedCode {
  CodeCopy copy;
  std::string contents;  // Of the files that may be held.
};

// Finds the files that look like code in the campaign's folder and repository, beside the scripts
// that the commands name, on PYTHONPATH, and in editable installs. `snapshot` adds what its globs
// match, or without globs what git tracks. Throws UsageError if `snapshot` adds nothing.
SurveyedCode survey_code(const CodeClues& clues,
                         const std::optional<std::vector<std::string>>& snapshot);

}  // namespace muster

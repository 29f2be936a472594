// Finds the files that look like code, by their extension or their "#!".
#pragma once

#include <string>
#include <vector>

namespace muster {

enum class FileSort { kOther, kSource, kSettings };

FileSort sort_of(const std::string& path);

// Source and settings among the first few thousand files under `folder`, as absolute paths. Hidden
// folders, runs, Python environments and the folders of well-known tools are passed over.
std::vector<std::string> scan_for_code(const std::string& folder);

// Whether a folder between `root` and `path` is a run.
bool lies_in_a_run(const std::string& path, const std::string& root);

// Whether `path` belongs to the operating system, and so to no experiment.
bool is_system_path(const std::string& path);

}  // namespace muster

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace muster::os {

bool has_wildcards(std::string_view pattern);

// The files and folders that match, spelled as the pattern is and in natural order. A relative
// pattern is taken from `base`. Knows `*`, `?`, `[abc]`, and `**` for any depth of folders. As in a
// shell, wildcards do not match a leading dot, and a trailing slash matches only folders.
// `looked_in` gets the folders in which a change could change the result.
std::vector<std::string> glob(const std::string& base, std::string_view pattern,
                              std::vector<std::string>* looked_in = nullptr);

// Like glob(), but no wildcard matches a run folder, or a folder of nothing but runs.
std::vector<std::string> glob_outside_runs(const std::string& base, std::string_view pattern);

// Whether glob() could give `path`.
bool glob_matches(std::string_view pattern, const std::string& path);

// Every file under `folder`, relative to it and sorted, hidden ones included. Does not enter
// symbolic links to folders.
std::vector<std::string> files_under(const std::string& folder);

}  // namespace muster::os

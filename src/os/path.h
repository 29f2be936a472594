// Paths as plain strings, which are far smaller and faster than std::filesystem::path.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace muster::os {

// Gives `path` itself if it is absolute.
std::string join_path(std::string_view base, std::string_view path);

std::string parent_of(std::string_view path);  // "." for a bare name.
std::string_view name_of(std::string_view path);
std::string_view stem_of(std::string_view path);  // The name without its last extension.

// `path` without ".", ".." and repeated or trailing slashes. Does not look at the disk.
std::string normal_path(std::string_view path);

// `path` made absolute, with the symbolic links resolved in the part of it that exists.
std::string real_path(std::string_view path);

// "~" and "~/x" from $HOME. Any other path is left as it is.
std::string expand_home(std::string_view path);

// `path` relative to `folder`, if it is that folder ("") or lies inside it. Both must be normal.
std::optional<std::string_view> path_inside(std::string_view path, std::string_view folder);

// `path` as seen from `folder`, with ".." where needed. Both must be absolute.
std::string relative_path(std::string_view path, std::string_view folder);

// For messages: `path` relative to the working folder, if it lies inside that.
std::string short_path(const std::string& path);

// Where `name` is found by the rules of execvp(), with relative paths taken from `cwd`.
std::optional<std::string> find_program(const std::string& name, std::string_view search_path,
                                        std::string_view cwd);

}  // namespace muster::os

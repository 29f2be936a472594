#include "os/path.h"

#include <unistd.h>

#include <filesystem>

#include "base/strings.h"
#include "os/file.h"
#include "os/process.h"

namespace muster::os {

std::string join_path(std::string_view base, std::string_view path) {
  if (path.starts_with('/') || base.empty()) return std::string(path);
  std::string joined;
  joined.reserve(base.size() + 1 + path.size());
  joined += base;
  if (!path.empty() && !base.ends_with('/')) joined += '/';
  joined += path;
  return joined;
}

std::string parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view stem_of(std::string_view path) {
  const std::string_view name = name_of(path);
  const size_t dot = name.rfind('.');
  return dot == 0 ? name : name.substr(0, dot);
}

std::string normal_path(std::string_view path) {
  const bool is_plain = path.starts_with('/') && path.find("/.") == std::string_view::npos &&
                        path.find("//") == std::string_view::npos;
  std::string normal(path);
  if (!is_plain) normal = std::filesystem::path(path).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal;
}

std::string real_path(std::string_view path) {
  std::error_code error;
  const auto absolute = std::filesystem::absolute(path.empty() ? "." : path, error);
  const auto resolved = std::filesystem::weakly_canonical(absolute, error);
  return normal_path((error ? absolute : resolved).native());
}

std::string expand_home(std::string_view path) {
  if (path != "~" && !path.starts_with("~/")) return std::string(path);
  const auto home = variable("HOME");
  return home ? *home + std::string(path.substr(1)) : std::string(path);
}

std::optional<std::string_view> path_inside(std::string_view path, std::string_view folder) {
  if (!path.starts_with(folder)) return std::nullopt;
  path.remove_prefix(folder.size());
  if (path.empty() || folder.ends_with('/')) return path;
  if (path.starts_with('/')) return path.substr(1);
  return std::nullopt;
}

std::string relative_path(std::string_view path, std::string_view folder) {
  return std::filesystem::path(path).lexically_relative(folder);
}

std::string short_path(const std::string& path) {
  static const std::string here = real_path(".");
  const auto inside = here == "/" ? std::nullopt : path_inside(path, here);
  if (!inside) return path;
  return inside->empty() ? "." : std::string(*inside);
}

std::optional<std::string> find_program(const std::string& name, std::string_view search_path,
                                        std::string_view cwd) {
  if (name.find('/') != std::string::npos) {
    std::string path = join_path(cwd, name);
    return exists(path) ? std::optional(std::move(path)) : std::nullopt;
  }
  for (const std::string_view folder : split(search_path, ':')) {
    std::string path = join_path(join_path(cwd, folder), name);
    if (::access(path.c_str(), X_OK) == 0 && !is_folder(path)) return path;
  }
  return std::nullopt;
}

}  // namespace muster::os
